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
_OF_UNMASKED_TEXT = {"start", "end", "replacement", "hidden_phrases"}
_MAY_HOLD_TEXT = {str, list, dict}
_user = lru_cache(1000)(Pseudonyms.user)


def mask_record(record: Record, mask: Mask, ids: Pseudonyms) -> None:
    """Any string is clinical text unless its field is known not to be, so new fields are safe."""
    session = ids.session(record["session"])
    record |= {"session": None, "patient": None, "identified": False}
    _within(record, mask, ids)
    record |= {"session": session, "patient": mask.patient}


def _within(entry: Record, mask: Mask, ids: Pseudonyms) -> None:
    for field in _OF_UNMASKED_TEXT.intersection(entry):
        del entry[field]
    for field, value in entry.items():
        if (kind := type(value)) not in _MAY_HOLD_TEXT or not value or field in _LABELS:
            continue
        if kind is dict:
            _within(value, mask, ids)
        elif kind is list:
            _among(value, mask, ids)
        elif (ending := field[-3:]) == "_at":
            entry[field] = (datetime.fromisoformat(value) + mask.shift).isoformat()
        elif ending == "_on":
            entry[field] = (date.fromisoformat(value) + mask.shift).isoformat()
        else:
            entry[field] = _user(ids, value) if field in _USERS else mask.text(value)


def _among(items: list[Any], mask: Mask, ids: Pseudonyms) -> None:
    for place, item in enumerate(items):
        if type(item) is dict:
            _within(item, mask, ids)
        elif type(item) is list:
            _among(item, mask, ids)
        elif type(item) is str:
            items[place] = mask.text(item)
