"""Our own exports, imported again."""

import json

import pandas as pd
import pytest

from collab.access import COMMAND_LINE
from collab.errors import Refused
from collab.export import export
from collab.privacy.preview import hide_phrase
from collab.research.importing import import_file
from collab.research.incoming import Options
from collab.settings import Settings
from collab.site import Site
from collab.tasks import Definition, define_task
from storage.files import rows
from storage.files.reader import UnreadableTable
from tests.conftest import stored_rows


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


@pytest.mark.parametrize("name", ["here.csv", "here.jsonl"])
def test_the_chance_of_an_arm_goes_out_and_comes_back(load, save, elsewhere, tmp_path, name):
    load("draft;arm;Arm probability\nWalk.;Spring: none;0,5\nRest.;;\n")

    import_file(elsewhere, COMMAND_LINE, save(name, identified=True)[0], Options())

    export(elsewhere, COMMAND_LINE, tmp_path / "there.csv", file_format="wide")
    assert pd.read_csv(tmp_path / "there.csv").arm_probability.fillna(-1).tolist() == [0.5, -1]
