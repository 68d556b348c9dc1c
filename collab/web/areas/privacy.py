"""The Patients page, and the use cases behind it and the Co-edit page's privacy card."""

from collab.privacy import adverse_events, patients, preview, withdrawal
from collab.web.area import Area, Page

AREA = Area(
    pages=(
        Page("/patients", "Patients", "privacy/patients", ("clinician", "admin", "researcher")),
    ),
    use_cases=(
        *(patients.list_patients, patients.consent_history, patients.record_consent),
        *(preview.preview_masking, preview.hide_phrase),
        *(adverse_events.log_adverse_event, adverse_events.retract_adverse_event),
        *(adverse_events.adverse_events, adverse_events.adverse_events_by_arm),
        *(withdrawal.withdraw_patient, withdrawal.finish_withdrawals, withdrawal.list_withdrawals),
    ),
)
