from datetime import date, timedelta

import pytest
from sqlalchemy import select

from collab import accounts, sessions
from collab.access import COMMAND_LINE
from collab.errors import Forbidden, Refused
from collab.privacy import adverse_events as harm
from collab.privacy.consent import PURPOSES, consents_to, left_out
from collab.privacy.patients import consent_history, list_patients, record_consent
from collab.privacy.withdrawal import withdraw_patient
from storage.tables.core import EditSession, Patient

TODAY = date.today()


def allowed(site, purpose):
    with site.database.read() as db:
        return db.scalars(select(Patient.code).where(consents_to(purpose, Patient.id))).all()


@pytest.fixture
def stranger(site, enrol):
    return accounts.signed_in_actor(site, enrol("Dr Osei", "clinician"))


def test_without_a_record_nothing_is_allowed_and_the_export_says_why(site, clinician, exported):
    sessions.start_session(site, clinician, "P01")

    assert [allowed(site, purpose) for purpose in PURPOSES] == [[], [], []]
    with pytest.raises(Refused, match="no consent is recorded"):
        exported()


def test_the_latest_answer_holds_and_the_earlier_ones_are_kept(site, desk):
    record_consent(site, desk.actor, "p07", training=False, rating=True, export=True)

    assert (allowed(site, "training"), allowed(site, "rating")) == ([], ["P07"])
    history = consent_history(site, desk.actor, "P07")
    assert [(entry["training"], entry["given_on"]) for entry in history] == [
        (False, TODAY),
        (True, TODAY),
    ]


@pytest.mark.parametrize("identified", [False, True])
def test_a_refusal_holds_in_every_export_and_is_counted(site, open_desk, exported, identified):
    agrees, refuses = open_desk("P01"), open_desk("P02")
    agrees.commit("Walk daily.")
    refuses.commit("Swim weekly.")
    record_consent(site, refuses.actor, "P02", training=True, rating=True, export=False)

    assert [record["stages"][0]["final"] for record in exported(identified)] == ["Walk daily."]
    with site.database.read() as db:
        assert left_out(db, "export") == {"refused": 1, "unrecorded": 0}


@pytest.mark.parametrize(("days", "why"), [(30, "future"), (-30, "that answer holds")])
def test_a_consent_with_an_impossible_date_does_not_undo_a_refusal(site, desk, days, why):
    record_consent(site, desk.actor, "P07", False, False, False)

    with pytest.raises(Refused, match=why):
        record_consent(site, desk.actor, "P07", True, True, True, TODAY + timedelta(days))

    assert allowed(site, "export") == []


def test_a_clinician_sees_and_changes_only_their_own_patients(site, desk, stranger):
    assert list_patients(site, stranger)["patients"] == []
    assert list_patients(site, desk.actor, search="%")["total"] == 0
    assert list_patients(site, desk.actor, search="p0")["total"] == 1
    for attempt in (
        lambda: record_consent(site, stranger, "P07", False, False, False),
        lambda: harm.log_adverse_event(site, stranger, "P07", "other", TODAY),
        lambda: harm.adverse_events(site, stranger, "P07"),
        lambda: harm.adverse_events_by_arm(site, desk.actor),
        lambda: withdraw_patient(site, desk.actor, "P07"),
    ):
        with pytest.raises(Forbidden):
            attempt()


def test_the_commands_record_answers_and_attest_only_where_there_is_none(site, desk, run):
    sessions.start_session(site, desk.actor, "P08")

    assert run("patients", "consent", "p07", "--no", "Training")[1].startswith(
        "training=no rating=yes export=yes"
    )
    assert run("patients", "list", "--unrecorded")[1].startswith("P08\tpatient-")
    assert run("patients", "attest", "--yes")[0] == 0
    assert allowed(site, "training") == ["P08"]
    assert "The uses are" in run("patients", "consent", "P07", "--yes", "sales")[0]


def test_adverse_events_are_counted_by_arm_whoever_refuses_or_withdraws(site, open_desk, run):
    desks = [open_desk(code) for code in ("P01", "P02", "P03", "P04")]
    with site.database.write() as db:
        for desk, arm in zip(desks, ["policy", "policy", "usual", None], strict=True):
            db.get_one(EditSession, desk.id).arm = arm
    actor = desks[0].actor
    harm.log_adverse_event(site, actor, "P01", "worsening", TODAY, related="possibly")
    harm.log_adverse_event(site, actor, "P01", "hospital admission", TODAY)
    mistake = harm.log_adverse_event(site, actor, "P03", "other", TODAY)
    harm.retract_adverse_event(site, actor, mistake)
    run("patients", "log-event", "P04", "self-harm")
    record_consent(site, actor, "P04", False, False, False)
    withdraw_patient(site, COMMAND_LINE, "P01")

    assert [line.split("\t") for line in run("patients", "events")[1].splitlines()] == [
        ["arm", "patients", "patients_with_events", "events", "serious", "related"],
        ["policy", "2", "1", "2", "1", "1"],
        ["usual", "1", "0", "0", "0", "0"],
        ["(none)", "1", "1", "1", "0", "0"],
    ]


def test_an_events_description_is_for_the_sessions_clinicians(site, desk):
    harm.log_adverse_event(site, desk.actor, "P07", "other", TODAY, description="Fell at home.")

    assert harm.adverse_events(site, desk.actor, "P07")[0]["description"] == "Fell at home."
    assert harm.adverse_events(site, COMMAND_LINE, "P07")[0]["description"] == ""
