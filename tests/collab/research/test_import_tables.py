"""Reading a table: as people save it, and with mistakes in it."""

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from collab.access import COMMAND_LINE
from collab.errors import Refused
from collab.research.importing import open_file, read_sessions
from collab.research.incoming import Options
from collab.tasks import Definition, define_task
from tests.trajectories import CLEAN, STORED

SEMICOLONS = (
    "My log;;\r\n\r\n SESSION ID;Stage;Context;Draft;Final;Outcome\r\n"
    "007;2,0;;=Swim.;;1,0\r\n;;;;;\r\n"
    '8;1;;Read.;;0,0\r\n007;1;Café;NA;"Rest,\nthen walk.";1\r\n9;1;;Cook.;;NA\r\n'
)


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
        ("draft,arm_probability\nWalk.,50\n", "above 0 and at most 1"),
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
