import csv
import json
import os
import re
from datetime import date

import pytest
from sqlalchemy import select

from collab.access import COMMAND_LINE, Actor
from collab.errors import Forbidden, Refused
from collab.export import export
from collab.research import selection
from storage.tables.core import AuditEvent
from tests.collab.research.conftest import PRIVATE
from tests.scripted import ESPRESSO, TEA


def test_the_default_export_holds_the_whole_round_and_no_identifier(story, exported):
    [record] = exported(identified=False)

    assert not re.search(f"Maria|P07|555-0132|Rivera|{story.id}", json.dumps(record))
    stage = record["stages"][0]
    [round_] = stage["rounds"]
    assert stage["draft"].endswith(ESPRESSO) and stage["final"].endswith(TEA)
    assert round_["candidates"][1]["text"] == round_["recommended"] == stage["final"]
    assert round_["candidates"][1]["edits"] == [{"before": ESPRESSO, "after": TEA}]
    assert round_["dropped"][0]["edit"]["after"] == "Skip an espresso after dinner."
    assert round_["trace"][0]["text"] == stage["draft"]
    assert (round_["policy"], round_["fingerprint"], record["outcome"]) == (
        "starter",
        "scripted",
        1,
    )
    assert record["outcomes"][0]["observed_on"] < date.today().isoformat()


def test_pseudonyms_are_stable_and_join_a_patients_sessions(story, open_desk, exported):
    [before] = exported(identified=False)
    open_desk("P07").commit("Maria should walk.")
    open_desk("P12").commit("Walk.")

    first, second, other = exported(identified=False)

    assert first == before
    assert first["patient"] == second["patient"] != other["patient"]
    assert first["session"] != second["session"]
    assert "Maria" not in second["stages"][0]["final"]


def test_names_that_the_site_knows_are_masked_unintroduced(open_desk, enrol, exported):
    enrol("Amara Okafor", "clinician")
    open_desk("Maria Lopez").commit("Maria should walk, and then see Okafor.")
    open_desk("MDD-014").commit("MDD responds to this.")

    final, other = (record["stages"][0]["final"] for record in exported(identified=False))

    assert other == "MDD responds to this."
    assert re.fullmatch(r"(?!Maria)\w+ should walk, and then see (?!Okafor)\w+\.", final)


def test_an_identified_export_is_exact_and_audited(site, story, exported):
    [record] = exported()

    [round_] = record["stages"][0]["rounds"]
    [edit] = round_["candidates"][1]["edits"]
    assert (record["patient"], record["end_reason"]) == ("P07", PRIVATE)
    assert (round_["text"][edit["start"] : edit["end"]], edit["replacement"]) == (ESPRESSO, TEA)
    with site.database.read() as db:
        assert "export identified" in db.scalars(select(AuditEvent.action)).all()


def test_the_table_has_a_row_per_committed_stage_and_the_outcome_last(
    site, story, open_desk, tmp_path
):
    open_desk("P12").commit("No outcome yet.")
    open_desk("P13").write("Not committed.")

    assert (
        export(site, COMMAND_LINE, tmp_path / "out.csv")["left_out"][
            "sessions with no committed stage"
        ]
        == 1
    )

    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(r["stage"], r["final"], r["sent"], r["outcome"], r["status"]) for r in rows[1:]] == [
        ("2", "'=1+1 walks", "1", "", "abandoned"),
        ("3", "", "0", "1", "abandoned"),
        ("1", "No outcome yet.", "1", "", "open"),
    ]
    assert rows[0]["phq9_total"] == "14"
    assert "Maria" not in str(rows)


@pytest.mark.parametrize(("role", "identified"), [("researcher", True), ("clinician", False)])
def test_an_export_needs_the_role(site, tmp_path, role, identified):
    with pytest.raises(Forbidden):
        export(site, Actor(1, "Eve", frozenset({role})), tmp_path / "a.csv", identified=identified)

    assert not (tmp_path / "a.csv").exists()


def test_an_export_past_the_limit_is_refused(cohort, save, monkeypatch, tmp_path):
    monkeypatch.setattr(selection, "MAX_ROWS", 4)

    with pytest.raises(Refused, match="more than 4 stages"):
        save("a.xlsx")

    assert not (tmp_path / "a.xlsx").exists()
    assert save("a.xlsx", status="finished")[1]["rows"] == 4


def test_an_export_never_replaces_the_database(site, home):
    with pytest.raises(Refused, match="database itself"):
        export(site, COMMAND_LINE, home / "stagewise.db", file_format="csv")


def test_an_export_replaces_nothing_but_a_plain_file(site, tmp_path):
    os.mkfifo(tmp_path / "pipe")

    with pytest.raises(Refused, match="Name a file"):
        export(site, COMMAND_LINE, tmp_path / "pipe", file_format="csv")
