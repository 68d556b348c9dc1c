import json
from datetime import timedelta

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from collab import views
from collab.access import COMMAND_LINE
from collab.errors import Forbidden, Refused
from collab.export import export
from collab.privacy.preview import hide_phrase
from collab.research import importing, storing
from collab.research.importing import import_file, open_file, read_sessions
from collab.research.incoming import Options
from collab.research.overview import research_overview
from collab.research.selection import Selection
from collab.settings import Settings
from collab.site import Site
from collab.tasks import Definition, define_task
from storage.files import rows
from storage.files.reader import UnreadableTable
from storage.tables.core import EditSession, now
from tests.conftest import stored_rows

CLEAN = (
    "session,stage,context,draft,final,outcome\n"
    '007,1,Café,NA,"Rest,\nthen walk.",\n007,2,,=Swim.,,1\n8,1,,Read.,,0\n9,1,,Cook.,,\n'
)
STORED = [
    ("007", 1, [("Café", "NA", "Rest,\nthen walk."), ("", "=Swim.", "=Swim.")]),
    ("8", 0, [("", "Read.", "Read.")]),
    ("9", None, [("", "Cook.", "Cook.")]),
]
SEMICOLONS = (
    "My log;;\r\n\r\n SESSION ID;Stage;Context;Draft;Final;Outcome\r\n"
    "007;2,0;;=Swim.;;1,0\r\n;;;;;\r\n"
    '8;1;;Read.;;0,0\r\n007;1;Café;NA;"Rest,\nthen walk.";1\r\n9;1;;Cook.;;NA\r\n'
)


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


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", CLEAN),
        ("in.csv", CLEAN.replace(",1\n8", ",Yes\n8").replace(",0\n", ", no\n").encode("utf-8-sig")),
        ("in.csv", SEMICOLONS.encode("cp1252")),
        ("in.txt", SEMICOLONS.replace(";", "\t").encode("utf-16")),
        ("in.csv", CLEAN + "8,1,,Read.,,0\n"),
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(load, stored, name, content):
    load(content, name)

    assert stored() == STORED


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "jsonl"])
def test_a_table_that_pandas_saved_gives_the_clean_result(load, stored, tmp_path, ending):
    (tmp_path / "a.csv").write_text(CLEAN, "utf-8")
    frame = pd.read_csv(
        tmp_path / "a.csv", dtype={"session": str}, keep_default_na=False, na_values=[""]
    )
    path = tmp_path / f"in.{ending}"
    if ending == "xlsx":
        frame.to_excel(
            path,
            startrow=2,
            engine="xlsxwriter",
            engine_kwargs={"options": {"strings_to_formulas": False}},
        )
    elif ending == "parquet":
        frame.to_parquet(path)
    else:
        frame.to_json(path, orient="records", lines=True)

    load(None, path.name)

    assert stored() == STORED


@pytest.mark.parametrize("content", [CLEAN, "draft\nWalk.\nWalk.\nRest.\n"])
def test_a_dry_run_and_a_second_import_add_nothing(load, tables, stored, content):
    empty = tables()
    assert "New sessions: 3" in load(content, dry_run=True).summary
    assert tables() == empty
    load(content)
    once = tables()

    assert "already here: 3" in load(content).summary
    assert tables() == once
    assert len(stored()) == 3


def test_a_row_with_no_session_is_known_again_however_it_is_spelled(load):
    load("draft,outcome\nWalk.,1\n")

    assert not load("Stage;Draft;Final;Outcome\n1;Walk.;Walk.;Yes\n", task="Intervention").adds


def test_three_decimals_after_a_comma_are_no_thousands_in_a_small_score(site, load, stored):
    pain = Definition(name="pain", outcome_type="score", lowest=0, highest=10)
    define_task(site, COMMAND_LINE, pain)

    load("draft;outcome\nStretch.;7,125\n", task="pain")

    assert stored()[0][1] == 7.125


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,Message\n1,Walk.\n", "headers found are: id, Message"),
        (
            'session,draft,outcome\na,"Two\nlines",1\nb,Walk.,maybe',
            r"Row 3 \(line 4\), column `outcome`",
        ),
        ("draft,outcome\nWalk.,7\n", "Row 2, column `outcome`.*own task"),
        ("session,draft\na,Walk.\nb, \n", "Row 3, column `draft`: it must not be empty"),
        (f"draft\n{'Walk. ' * 2000}\n", "Row 2, column `draft`.*at most 10,000"),
        ("session,stage,draft\na,0,Walk.\n", "Row 2, column `stage`.*from 1"),
        ("session,stage,draft\na,1,Walk.\na,3,Rest.\n", "Row 3, column `stage`.*no stage 2"),
        ("session,stage,draft\na,1,Walk.\na,1,Rest.\n", "Row 3, column `stage`.*from row 2"),
        ("session,stage,draft\na,1,Walk.\n,2,Rest.\n", "Row 3, column `session`"),
        ("session,draft,outcome\na,Walk.,1\na,Rest.,0\n", "Row 2, column `outcome`.*last row"),
        ("session,draft,patient\na,Walk.,P1\na,Rest.,P2\n", "Row 3, column `patient`.*differs"),
        ("draft,status\nWalk.,paused\n", "open, finished or abandoned"),
        ("draft,task\nWalk.,poems\n", "one of the tasks: intervention"),
        ("draft,committed_at\nWalk.,03/04/2026\n", "day first or month first"),
        ("draft,phq9_total,phq9_item9\nWalk.,1,3\n", "not possible"),
        ("draft,outcome,outcome_date\nWalk.,1,2999-01-01\n", "in the future"),
        ("session,session_id,draft\na,b,Walk.\n", "Both `session` and `session_id`"),
        (
            "session,draft\nnew,Walk.\n8,Read more.\n",
            "Session 8 is already here, and `draft` differs",
        ),
        ("session,draft,outcome\n8,Read.,1\n", "Session 8 is already here, and its `outcome`"),
        ("patient,draft,consent_export\n8,Walk.,no\n", "Row 2: The patient refused export, but"),
        ("session,outcome\n9,1\n10,1\n", "Row 3, column `session`: it is 10, but no such"),
        ("session,outcome\n9,1\n8,1\n", "Session 8 already has another outcome"),
        ("session,outcome\n9,1\n9,0\n", "Row 3, column `outcome`: it differs from row 2"),
    ],
)
def test_a_bad_file_is_refused_by_row_and_column_and_adds_nothing(load, tables, content, message):
    load(CLEAN)
    before = tables()

    with pytest.raises(Refused, match=message) as refusal:
        load(content)

    assert tables() == before
    assert "Walk" not in str(refusal.value)


def test_other_headers_are_mapped_and_the_rest_are_reported(load, exported):
    content = (
        "Study 4\nID,Message,Better?,Ward,When\n1,Walk.,y,A,25/03/2026\n1,Rest.,y,A,01/04/2026\n"
    )
    mapping = {"session": "id", "draft": "Message", "outcome": "Better?", "committed_at": "when"}

    assert load(content, mapping=mapping).notes == ["Columns that are not read: ward."]

    [record] = exported()
    assert [stage["committed_at"][:10] for stage in record["stages"]] == [
        "2026-03-25",
        "2026-04-01",
    ]
    assert (record["outcome"], record["created_at"][:10]) == (1, "2026-03-25")


def test_late_outcomes_go_by_id_or_pseudonym_and_a_correction_keeps_the_old(load, exported):
    load(CLEAN)
    pseudonym = exported(identified=False)[2]["session"]
    late = f"Session;Outcome;Outcome date\n{pseudonym};yes;1.6.2026\n8;yes;\n007;;\n"

    assert load(late, correct=True).summary == "New outcomes: 1. Corrected: 1. Already here: 0."
    assert not load(late).adds
    assert not load(CLEAN).adds

    first, second, third = exported()
    assert [entry["value"] for entry in second["outcomes"]] == [0, 1]
    assert (first["outcome"], third["outcome"]) == (1, 1)
    assert third["outcomes"][0]["observed_on"] == "2026-06-01"


def test_a_masked_copy_is_not_counted_twice(site, load, tmp_path):
    load(CLEAN)
    export(site, COMMAND_LINE, tmp_path / "masked.csv")

    with pytest.raises(Refused, match="masked copy"):
        load(None, "masked.csv")


def test_a_session_short_of_its_plan_stays_open_for_its_clinician(site, load, clinician):
    load("session,draft,stages,clinician,context\nS 1/a,Walk.,3,dr rivera,Tired.\n")

    view = views.session_view(site, clinician, "S 1/a")
    assert (view["status"], view["committed"], view["open_stage"]["number"]) == ("open", 1, 2)
    assert view["open_stage"]["work"]["context"] == "Tired."


@pytest.mark.parametrize("cells", ["p07,", "P99,Dr Rivera"])
def test_only_an_admin_imports_into_the_care_given_here(site, load, desk, researcher, cells):
    load("patient,clinician,draft\nP98,Dr Elsewhere,Walk.\n", actor=researcher)

    with pytest.raises(Forbidden, match="ask an admin"):
        load(f"patient,clinician,draft\n{cells},Walk.\n", actor=researcher)

    assert load(None).adds


def test_a_refusal_in_the_file_holds_for_all_the_patients_sessions(load, exported):
    load("patient,draft,consent_training,consent_export\nA1,Walk.,,\nA1,Rest.,no,\nB1,Swim.,,0\n")

    assert [(r["patient"], r["consent"]["training"]) for r in exported()] == [("A1", False)] * 2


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


@pytest.fixture
def elsewhere(tmp_path):
    site = Site(Settings(home=tmp_path / "elsewhere"))
    yield site
    site.database.close()


def test_an_identified_log_imports_elsewhere_without_loss(
    site, story, open_desk, elsewhere, load, tmp_path
):
    define_task(
        site, COMMAND_LINE, Definition(name="pain", outcome_type="score", lowest=0, highest=10)
    )
    load("draft,outcome\nStretch.,2.5\n", task="Pain")
    open_desk("P12", 4).write("Not committed.")
    open_desk("P13")
    export(site, COMMAND_LINE, tmp_path / "here.jsonl", identified=True)

    import_file(elsewhere, COMMAND_LINE, tmp_path / "here.jsonl", Options())

    export(elsewhere, COMMAND_LINE, tmp_path / "there.jsonl", identified=True)
    assert (tmp_path / "there.jsonl").read_text("utf-8") == (tmp_path / "here.jsonl").read_text(
        "utf-8"
    )
    here, there = (stored_rows(each.home / "stagewise.db") for each in (site, elsewhere))
    for column in ("request", "suggestion"):
        assert [json.loads(r[column]) for r in here["rounds"]] == [
            json.loads(r[column]) for r in there["rounds"]
        ]
    assert not load(None, "here.jsonl").adds


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_an_identified_table_imports_elsewhere_as_it_was(
    site, story, elsewhere, load, tmp_path, ending
):
    out = tmp_path / f"here.{ending}"
    export(site, COMMAND_LINE, out, identified=True)

    assert import_file(elsewhere, COMMAND_LINE, out, Options()).notes == []

    for each, name in ((site, "a.parquet"), (elsewhere, "b.parquet")):
        export(each, COMMAND_LINE, tmp_path / name, identified=True)
    of_rounds = ["offered", "accepted", "edit_distance", "flags", "q_gain"]
    here, there = (pd.read_parquet(tmp_path / f"{n}.parquet").drop(columns=of_rounds) for n in "ab")
    pd.testing.assert_frame_equal(here, there)
    assert not load(None, out.name).adds


def test_a_phrase_that_a_clinician_hid_stays_hidden_elsewhere(site, desk, elsewhere, tmp_path):
    desk.commit("Walk past the old mill.")
    hide_phrase(site, desk.actor, desk.id, "old mill")
    export(site, COMMAND_LINE, tmp_path / "here.jsonl", identified=True)

    import_file(elsewhere, COMMAND_LINE, tmp_path / "here.jsonl", Options())

    export(elsewhere, COMMAND_LINE, tmp_path / "there.jsonl")
    masked = (tmp_path / "there.jsonl").read_text("utf-8")
    assert "Walk past" in masked
    assert "old mill" not in masked and "hidden_phrases" not in masked


def test_a_masked_log_imports_without_its_rounds_and_says_so(site, story, elsewhere, tmp_path):
    export(site, COMMAND_LINE, tmp_path / "masked.jsonl")

    report = import_file(elsewhere, COMMAND_LINE, tmp_path / "masked.jsonl", Options())

    assert "Their stages: 3" in report.summary
    assert "rounds and decisions are left out" in report.notes[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "newer Stagewise"),
        ('"stage": 2', '"stage": 5', "count from 1"),
        ('"status": "abandoned"', '"status": "paused"', "field `status`"),
        ('"kind": "flag"', '"kind": "undo"', "not a session as Stagewise exports it"),
        ('"candidate": 1', '"candidate": 9', "no candidate"),
        ('"value": 1.0', '"value": 4', "from 0 to 1"),
        ('"higher_is_better": true', '"higher_is_better": false', "not measured as in"),
        ('"rounds": [{', '"rounds": [7, {', "not a session as Stagewise exports it"),
        ('"rounds": [', '"rounds": ', "not valid JSON"),
    ],
)
def test_a_damaged_log_is_refused_by_its_row(story, exported, load, old, new, message):
    with pytest.raises(Refused, match=f"Row 1.*{message}"):
        load(json.dumps(exported()[0]).replace(old, new), "in.jsonl")


def test_a_log_past_the_limit_is_refused_before_it_is_read(story, exported, load, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROWS", 3)

    with pytest.raises(UnreadableTable, match="more than 3"):
        load(json.dumps(exported()[0]), "in.jsonl")


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.randoms())
def test_the_order_of_the_rows_does_not_matter(tmp_path, lengths, random):
    lines = [
        f"s{s},{n},Text {s}.{n},{s % 2}"
        for s, most in enumerate(lengths)
        for n in range(1, most + 1)
    ]
    random.shuffle(lines)
    (tmp_path / "in.csv").write_text("\n".join(["session,stage,draft,outcome", *lines]))
    tasks = {"intervention": Definition(name="intervention")}

    sessions = read_sessions(open_file(tmp_path / "in.csv", Options()), tasks, Options()).sessions()

    assert {s.id: ([stage.text for stage in s.stages], s.outcomes[0].value) for s in sessions} == {
        f"s{s}": ([f"Text {s}.{n}" for n in range(1, most + 1)], s % 2)
        for s, most in enumerate(lengths)
    }


def test_the_command_maps_columns_and_reports(run, tmp_path):
    (tmp_path / "in.csv").write_text("Message\nWalk.\n")

    assert "--map draft=HEADER" in run("import", "in.csv")[0]
    assert "no task nope" in run("import", "in.csv", "--task", "nope")[0]
    for extra in (["--dry-run"], []):
        status, out = run("import", "in.csv", "--map", "draft=message", *extra)
        assert (status, out.split(".")[0]) == (0, "New sessions: 1")
