"""A session's record as anyone but the patient's clinicians may see it."""

from datetime import date, datetime
from functools import lru_cache
from typing import Any

from collab.privacy.masking import Mask
from collab.privacy.pseudonyms import Pseudonyms
from collab.records import Record

_LABELS = {"task", "task_definition", "locks", "policy", "arm", "status", "old_status", "state"}
_LABELS |= {"kind", "related", "source", "cautions", "fingerprint", "final_q_fingerprint"}
_USERS = {"clinician", "user", "recorded_by", "retracted_by"}
_OF_UNMASKED_TEXT = {"start", "end", "replacement"}
_MAY_HOLD_TEXT = {str, list, dict}
_user = lru_cache(1000)(Pseudonyms.user)


def masked(record: Record, mask: Mask, ids: Pseudonyms) -> Record:
    """Any string is clinical text unless its field is known not to be, so new fields are safe."""
    shift = mask.shift

    def in_dict(entry: Record) -> Record:
        return {
            field: in_value(field, value) if value and type(value) in _MAY_HOLD_TEXT else value
            for field, value in entry.items()
            if field not in _OF_UNMASKED_TEXT
        }

    def in_value(field: str, value: Any) -> Any:
        if field in _LABELS:
            return value
        if isinstance(value, str):
            if field.endswith("_at"):
                return (datetime.fromisoformat(value) + shift).isoformat()
            if field.endswith("_on"):
                return (date.fromisoformat(value) + shift).isoformat()
            return _user(ids, value) if field in _USERS else mask.text(value)
        if isinstance(value, dict):
            return in_dict(value)
        return [in_value(field, item) for item in value] if isinstance(value, list) else value

    hidden = in_dict(record | {"session": None, "patient": None})
    return hidden | {
        "session": ids.session(record["session"]),
        "patient": mask.patient,
        "identified": False,
    }
