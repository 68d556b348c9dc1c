"""Who may call each route and handler *with somebody else's ids*. test_access.py holds it to this.

A rule is the set of roles that get through. `OWNERS` is empty: such a call needs a role and the
thing must be the caller's own, which no stranger's is.
"""

from collab.access import ROLES

ADMIN, CLINICIAN, ANNOTATOR, RESEARCHER = ({role} for role in ROLES)
STUDY_TEAM = ADMIN | RESEARCHER
SIGNED_IN = set(ROLES)
ANYBODY = SIGNED_IN | {"nobody"}
OWNERS = set()


def _each(rule, names):
    return dict.fromkeys(names.split(), rule)


ACTIONS = {
    **_each(SIGNED_IN, "about my_account change_password sign_out_everywhere"),
    **_each(SIGNED_IN, "token_choices list_tokens"),
    **_each(STUDY_TEAM | CLINICIAN, "create_token"),
    **_each(OWNERS, "revoke_token"),
    **_each(CLINICIAN, "caseload colleagues"),
    **_each(OWNERS, "start_session session_view plan_session end_session set_caution"),
    **_each(OWNERS, "record_outcome"),
    **_each(
        OWNERS, "save_stage commit_stage amend_stage ask accept keep_draft flag_candidate undo"
    ),
    **_each(OWNERS, "share_session stop_sharing hand_over_patient preview_masking hide_phrase"),
    **_each(ADMIN, "invite list_users set_roles reset_user disable_user sign_out_user"),
    **_each(ADMIN, "hand_over_caseload audit_trail"),
    **_each(ADMIN | CLINICIAN, "list_patients"),
    **_each(ADMIN, "consent_history record_consent"),
    **_each(ADMIN, "adverse_events log_adverse_event retract_adverse_event"),
    **_each(ADMIN, "withdraw_patient finish_withdrawals list_withdrawals"),
    **_each(STUDY_TEAM, "adverse_events_by_arm"),
    **_each(ANNOTATOR, "rating_queue"),
    **_each(OWNERS, "rating_brief begin_rating output_to_rate save_answer"),
    **_each(STUDY_TEAM, "list_studies study_view study_report create_study design_study"),
    **_each(STUDY_TEAM, "draw_from_log run_policies open_study reassign_outputs"),
    **_each(STUDY_TEAM, "close_study delete_study"),
    **_each(STUDY_TEAM, "research_choices research_overview research_sessions replay_session"),
    **_each(STUDY_TEAM, "lock_snapshot list_snapshots define_task"),
    **_each(STUDY_TEAM, "training_data list_jobs start_training cancel_job"),
    **_each(STUDY_TEAM, "list_policies policy_view promote_policy roll_back_policy"),
    **_each(ADMIN, "suspend_policy resume_policy delete_policy"),
    **_each(OWNERS, "screen_context"),
    **_each(STUDY_TEAM, "list_trials plan_trial start_trial stop_enrolling close_trial"),
    **_each(STUDY_TEAM, "trial_report"),
    **_each(CLINICIAN, "trial_on_offer"),
    **_each(OWNERS, "trial_of_session leave_trial"),
}

FILES = {
    **_each(STUDY_TEAM, "upload/ratings_report upload/table_systems upload/draw_from_table"),
    **_each(STUDY_TEAM, "upload/preview_trajectories upload/import_trajectories"),
    **_each(STUDY_TEAM, "download/ratings download/trajectories"),
}

_SESSION = "/v1/sessions/{session_id}"
_STAGE = f"{_SESSION}/stages/{{number}}"
BY_TOKEN = {
    "GET /v1/sessions": CLINICIAN,
    f"GET {_SESSION}/plan": OWNERS,
    f"POST {_SESSION}/outcomes": OWNERS,
    "POST /v1/sessions": OWNERS,
    f"GET {_SESSION}": OWNERS,
    f"PATCH {_STAGE}": OWNERS,
    **{f"POST {_STAGE}/{step}": OWNERS for step in ("suggest", "accept", "commit")},
    "POST /v1/export": STUDY_TEAM,
    "GET /metrics": ADMIN,
}
"""With a token of the full scope. One of a narrower scope opens only those in SCOPES."""

SCOPES = {
    "messaging": {"GET /v1/sessions", f"GET {_SESSION}/plan", f"POST {_SESSION}/outcomes"},
    "metrics": {"GET /metrics"},
}

PAGES = {
    "/": CLINICIAN,
    "/rate": ANNOTATOR,
    "/studies": RESEARCHER,
    "/research": STUDY_TEAM,
    "/patients": STUDY_TEAM | CLINICIAN,
    "/account": SIGNED_IN,
    **_each(ADMIN, "/users /audit /library"),
}

GRADIO_HANDLERS = _each(ADMIN, "on_search on_add on_retire on_restore")

OTHER_ROUTES = {
    **_each(ANYBODY, "/sign-in /sign-out /join/{token} /sso/start /sso/callback"),
    **_each(ANYBODY, "/page /page/plotly.min.js /theme.css /favicon.ico"),
    **_each(ANYBODY, "/assets/{path:path} /static/{path:path}"),
    **_each(ANYBODY, "/healthz /readyz /v1/docs /v1/openapi.json /page/swagger/{name}"),
    **_each(SIGNED_IN, "/api/{action} /config /gradio_api/info"),
    **_each(SIGNED_IN, "/gradio_api/queue/join /gradio_api/queue/data"),
    **_each(SIGNED_IN, "/gradio_api/heartbeat/{session_hash}"),
}
"""Any route of Gradio's that is not here must be shut to everybody."""
