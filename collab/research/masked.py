"""A session's record as anyone but the patient's clinicians may see it."""

from datetime import date, datetime
from typing import Any

from collab.privacy.masking import Mask
from collab.privacy.pseudonyms import Pseudonyms
from collab.records import Record

_LABELS = {"task", "task_definition", "locks", "policy", "arm", "status", "old_status", "state"}
_LABELS |= {"kind", "related", "source", "cautions", "fingerprint", "final_q_fingerprint"}
_USERS = {"clinician", "user", "recorded_by", "retracted_by"}
_OF_UNMASKED_TEXT = {"start", "end", "replacement"}


def masked(record: Record, mask: Mask, ids: Pseudonyms) -> Record:
    """Any string is clinical text unless its field is known not to be, so new fields are safe."""
    users: dict[str, str] = {}

    def hide(field: str, value: Any) -> Any:
        if not value or field in _LABELS:
            return value
        if isinstance(value, dict):
            return {k: hide(k, v) for k, v in value.items() if k not in _OF_UNMASKED_TEXT}
        if isinstance(value, list):
            return [hide(field, item) for item in value]
        if not isinstance(value, str):
            return value
        if field.endswith("_at"):
            return (datetime.fromisoformat(value) + mask.shift).isoformat()
        if field.endswith("_on"):
            return (date.fromisoformat(value) + mask.shift).isoformat()
        if field in _USERS:
            return users.get(value) or users.setdefault(value, ids.user(value))
        if field in ("patient", "session"):
            return mask.patient if field == "patient" else ids.session(value)
        return mask.text(value)

    return hide("", record) | {"identified": False}
