"""Raters' comments and skip reasons. One who recognises a patient may write down their name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from sqlalchemy.orm import Session

from collab.privacy.masking import EXPORT_READINGS, masking
from collab.site import Site
from storage.tables.ratings import Study

Redact = Callable[[int, str], str]
"""From an item's `patient_id` and a remark on it, the remark as a researcher may see it."""


@contextmanager
def redacting(
    site: Site, db: Session, study: Study, readings: int = EXPORT_READINGS
) -> Iterator[Redact]:
    """An identifier becomes its kind, such as "[name]", and not a stand-in.

    A remark may quote masked text, and a date shifted twice would give the shift away.
    """
    if study.sample["origin"] == "table":  # its items are not masked either
        yield lambda _, remark: remark
        return
    with masking(site, readings) as masker:
        mask_of = cache(lambda patient_id: masker.masks(db, [patient_id])[patient_id])

        def redact(patient_id: int, remark: str) -> str:
            for start, end, kind, _ in mask_of(patient_id).changes(remark)[::-1] if remark else ():
                remark = f"{remark[:start]}[{kind}]{remark[end:]}"
            return remark

        yield redact
