"""Importing beside the sessions, patients and clinicians that are already here."""

import pandas as pd
import pytest

from collab import views
from collab.access import COMMAND_LINE
from collab.errors import Forbidden, Refused
from collab.export import export
from storage.tables.core import EditSession
from tests.trajectories import CLEAN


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


def test_someone_randomised_has_an_outcome_even_if_nothing_was_written(site, desk, load, save):
    late = f"session,outcome\n{desk.id},no\n"
    with pytest.raises(Refused, match="has a committed stage"):
        load(late)
    with site.database.write() as db:
        db.get_one(EditSession, desk.id).arm_probability = 0.5

    load(late)

    [row] = pd.read_csv(save("wide.csv", "wide")[0]).itertuples()
    assert (row.outcome, row.stages_done, row.arm_probability) == (0, 0, 0.5)
    assert save("long.csv")[1]["left_out"] == {"sessions with no committed stage": 1}
