"""The site's changes to the library of sound interventions that the policy may draw on."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from collab.access import Actor, audit, require
from collab.errors import Refused
from collab.policies.folders import policy_folder, policy_names
from collab.requests import check_length
from collab.site import Site
from models.policy.suggestion import LibraryEntry, read_entries
from models.starter import STARTER_FOLDER
from models.text.sentences import split_sentences
from storage.tables.core import LibraryChange

MAX_ENTRY = 300


@dataclass(frozen=True)
class SiteLibrary:
    added: tuple[LibraryEntry, ...]
    retired: frozenset[str]
    version: int


@dataclass(frozen=True)
class Listed:
    text: str
    replaces: str
    state: str
    """`added`, `retired`, `shipped`, or `learned` by a retrained policy from the site's logs."""


def site_library(db: Session, frozen_at: int | None = None) -> SiteLibrary:
    """A frozen library gains nothing after its version, but still loses what stands retired."""
    changes = db.scalars(select(LibraryChange).order_by(LibraryChange.id)).all()
    version = changes[-1].id if changes else 0
    if frozen_at is not None:
        last = {change.text: change for change in changes}
        changes = [c for c in changes if c.id <= frozen_at or (c.retired and c is last[c.text])]
    latest = {change.text: change for change in changes}.values()
    replaces = {change.text: change.replaces for change in changes if change.replaces}
    return SiteLibrary(
        added=tuple(
            LibraryEntry(c.text, replaces.get(c.text, "")) for c in latest if not c.retired
        ),
        retired=frozenset(c.text for c in latest if c.retired),
        version=version if frozen_at is None else frozen_at,
    )


def list_entries(site: Site, actor: Actor, search: str = "") -> list[Listed]:
    """Entries that hold every word of `search`, the site's own changes first."""
    require(actor, "admin")
    with site.database.read() as db:
        library = site_library(db)
    listed = {e.text: Listed(e.text, e.replaces, "added") for e in reversed(library.added)}
    listed |= {text: Listed(text, "", "retired") for text in sorted(library.retired)}
    for name in policy_names(site.folder.policies):
        with suppress(OSError, ValueError, TypeError):  # a damaged policy proposes nothing
            for entry in _learned(policy_folder(site.folder.policies, name)):
                listed.setdefault(entry.text, Listed(entry.text, entry.replaces, "learned"))
    for entry in _shipped():
        listed.setdefault(entry.text, Listed(entry.text, entry.replaces, "shipped"))
    words = search.casefold().split()
    return [
        entry
        for entry in listed.values()
        if all(word in f"{entry.text} {entry.replaces}".casefold() for word in words)
    ]


def add_entry(site: Site, actor: Actor, text: str, replaces: str = "") -> None:
    """Add a sentence, or bring back one that was retired, with what it replaced before."""
    require(actor, "admin")
    text, replaces = " ".join(text.split()), " ".join(replaces.split())
    check_length("entry", text, MAX_ENTRY)
    check_length("sentence it replaces", replaces, MAX_ENTRY)
    if len(split_sentences(text)) != 1:
        raise Refused("A library entry is one sentence of advice.")
    _change(site, actor, LibraryChange(text=text, replaces=replaces, retired=False))


def retire_entry(site: Site, actor: Actor, text: str) -> None:
    text = text.strip()
    if text not in {entry.text for entry in list_entries(site, actor)}:
        raise Refused("The library has no entry with exactly that text.")
    _change(site, actor, LibraryChange(text=text, retired=True))


def _change(site: Site, actor: Actor, change: LibraryChange) -> None:
    with site.database.write() as db:
        db.add(change)
        db.flush()
        audit(db, actor, "library retire" if change.retired else "library add", str(change.id))


@cache
def _shipped() -> list[LibraryEntry]:
    return read_entries(STARTER_FOLDER)


@cache
def _learned(folder: Path) -> list[LibraryEntry]:
    shipped = {entry.text for entry in _shipped()}
    return [entry for entry in read_entries(folder) if entry.text not in shipped]
