"""An import is all or nothing, and others write meanwhile."""

from datetime import timedelta

import pytest
from sqlalchemy import func, select

from collab.access import COMMAND_LINE
from collab.research import importing, storing
from collab.research.importing import open_file, read_sessions
from collab.research.incoming import Options
from collab.research.overview import research_overview
from collab.research.selection import Selection
from collab.tasks import Definition
from storage.tables.core import EditSession, now
from tests.trajectories import CLEAN, STORED


@pytest.fixture
def interrupted(load, monkeypatch):
    """Imports a session at a time, and calls `midway` once some have been written."""

    def interrupted(content, midway):
        def pause(_seconds):
            pauses.append(None)
            if len(pauses) == 3:
                midway()

        pauses = []
        with monkeypatch.context() as patch:
            patch.setattr(storing, "CHUNK", 4)
            patch.setattr(storing.time, "sleep", pause)
            load(content)

    return interrupted


MANY = "session,draft,clinician\n" + "".join(f"s{n},Walk {n}.,Dr Elsewhere\n" for n in range(9))


def test_others_write_during_an_import_and_see_none_of_it(site, desk, interrupted, tables, stored):
    seen = []

    def midway():
        desk.commit("Written meanwhile.")
        with site.database.read() as db:
            seen.extend([len(tables()["sessions"]), db.scalar(select(func.count(EditSession.id)))])
        counts = research_overview(site, COMMAND_LINE, Selection(task="intervention"))["counts"]
        seen.extend([len(stored()), counts["sessions"]])

    interrupted(MANY, midway)

    assert seen == [5, 1, 1, 1]
    assert len(stored()) == 10


def test_an_import_that_fails_midway_removes_all_it_wrote(interrupted, tables):
    def fail():
        raise KeyboardInterrupt

    before = tables()

    with pytest.raises(KeyboardInterrupt):
        interrupted(MANY, fail)

    assert tables() == before


def test_the_next_import_clears_up_after_a_killed_one(site, load, tables, stored, tmp_path):
    (tmp_path / "in.csv").write_text(MANY)
    tasks = {"intervention": Definition(name="intervention")}
    incoming = read_sessions(open_file(tmp_path / "in.csv", Options()), tasks, Options())
    with site.database.write() as db:
        db.add(killed := storing.Import(alive_at=now() - timedelta(minutes=1)))
        db.flush()
        importing.Inserter(db, killed, incoming.sessions()[:4]).add(COMMAND_LINE, {})
    assert stored() == []

    load(MANY)

    assert len(stored()) == len(tables()["patients"]) == len(tables()["consents"]) == 9
    assert len(tables()["imports"]) == 1


def test_the_same_file_imported_by_two_at_once_is_added_once(load, stored, monkeypatch):
    claim = storing._claim

    def let_another_in(site):
        monkeypatch.setattr(storing, "_claim", claim)
        load(CLEAN)
        return claim(site)

    monkeypatch.setattr(storing, "_claim", let_another_in)

    assert "already here: 3" in load(CLEAN).summary
    assert stored() == STORED
