from datetime import date

import pytest

from collab import accounts
from collab.access import COMMAND_LINE
from collab.export import export
from collab.outcomes import Measure, record_outcome
from collab.privacy.adverse_events import log_adverse_event
from collab.research.importing import import_file
from collab.research.incoming import Options
from collab.research.selection import Selection
from collab.sessions import end_session
from collab.stages import amend_stage
from collab.suggestions import accept, flag_candidate
from tests.conftest import stored_rows
from tests.scripted import ESPRESSO

PRIVATE = "Maria (P07) is on 415-555-0132."
COHORT = """session,draft,final,outcome,status,policy,committed_at,phq9_total,stages
a,Nap.,Walk.,,,v1,2026-01-10,12,2
a,Café?,,1,finished,v1,2026-01-17,9,2
b,Swim.,,0,finished,v2,2026-01-31 23:59,,
c,Read.,,,finished,v1,2026-02-01,,
d,Cook.,,1,abandoned,v2,2026-03-05,,3
"""


@pytest.fixture
def story(desk):
    """A session that has identifying text in every field that takes text."""
    desk.ask(f"Hi Maria. {PRIVATE} {ESPRESSO}", context=PRIVATE, locked=[PRIVATE])
    desk.on_round(flag_candidate, 0, PRIVATE)
    desk.on_round(accept, 1)
    desk.commit(phq9={"total": 14, "item9": 0})
    desk.ask(PRIVATE)
    desk.commit(phq9={"answers": [1] * 9})
    desk.do(amend_stage, 2, desk.view["stages"][1]["revision"], "=1+1 walks", True, PRIVATE)
    desk.commit("Unsent.", sent=False)
    desk.write(PRIVATE)
    desk.do(end_session, False, PRIVATE)
    desk.do(record_outcome, [Measure(kind="helped", value=1, observed_on=date.today())])
    log_adverse_event(desk.site, desk.actor, "P07", "other", date.today(), description=PRIVATE)
    desk.site.policy.wait()
    return desk


@pytest.fixture
def researcher(site, enrol):
    return accounts.signed_in_actor(site, enrol("Ada", "researcher"))


@pytest.fixture
def load(site, tmp_path):
    """Imports the content, or else the file as it is."""

    def load(content, name="in.csv", actor=COMMAND_LINE, dry_run=False, **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return import_file(site, actor, path, Options(**options), dry_run)

    return load


@pytest.fixture
def cohort(load):
    """Helped, not helped, finished with no outcome, and abandoned."""
    load(COHORT)


@pytest.fixture
def save(site, tmp_path):
    """Exports, and returns the file and its manifest."""

    def save(
        name, file_format=None, identified=False, snapshot=None, actor=COMMAND_LINE, **filters
    ):
        out = tmp_path / name
        return out, export(
            site, actor, out, Selection(**filters), file_format, identified, snapshot
        )

    return save


@pytest.fixture
def stored(exported):
    return lambda: [
        (r["session"], r["outcome"], [(s["context"], s["draft"], s["final"]) for s in r["stages"]])
        for r in exported()
    ]


@pytest.fixture
def tables(home):
    """Every row of the database, but for the audit trail."""
    return lambda: stored_rows(home / "stagewise.db") | {"audit_events": None}
