from datetime import date

import pytest

from collab.access import COMMAND_LINE
from collab.errors import Forbidden, Refused
from collab.outcomes import Measure, record_outcome
from collab.privacy.patients import record_consent
from collab.privacy.withdrawal import withdraw_patient
from collab.research.selection import Selection
from collab.research.snapshots import list_snapshots, lock_snapshot
from collab.stages import amend_stage

FILES = {"jsonl": "a.jsonl", "csv": "a.csv", "xlsx": "a.xlsx", "parquet": "a.parquet"}
FILES |= {"wide": "b.csv", "trl": "b.jsonl", "d3rlpy-words": "a.npz"}


def test_a_snapshot_exports_the_same_bytes_after_corrections(
    site, story, researcher, open_desk, save
):
    lock_snapshot(site, researcher, "Interim", Selection())
    live = {name: save(file, name)[1]["sha256"] for name, file in FILES.items()}
    before = {name: save(file, name, snapshot="Interim")[1] for name, file in FILES.items()}

    story.do(amend_stage, 1, story.view["stages"][0]["revision"], "Corrected.", True)
    story.do(record_outcome, [Measure(kind="helped", value=0, observed_on=date.today())])
    open_desk("P12").commit("Walk.")

    assert {name: save(file, name, snapshot="Interim")[1] for name, file in FILES.items()} == before
    assert {name: manifest["sha256"] for name, manifest in before.items()} == live
    assert save("a.csv")[1]["sha256"] != live["csv"]


def test_a_patient_can_leave_a_snapshot_and_the_manifest_says_so(site, story, cohort, save):
    lock_snapshot(site, COMMAND_LINE, "Interim", Selection())

    record_consent(site, story.actor, "P07", training=True, rating=True, export=False)
    withdraw_patient(site, COMMAND_LINE, "a")

    manifest = save("a.csv", snapshot="interim")[1]
    assert manifest["counts"]["sessions"] == 3
    assert manifest["left_out"] == {
        "sessions whose patient refused export": 1,
        "sessions of patients who have withdrawn": 1,
    }


def test_a_snapshot_cannot_be_replaced_or_narrowed(site, cohort, researcher, save):
    assert lock_snapshot(site, researcher, "Interim", Selection(policy="v1"))["stages"] == 3

    with pytest.raises(Refused, match="already a snapshot"):
        lock_snapshot(site, researcher, "INTERIM", Selection())
    with pytest.raises(Refused, match="exports whole"):
        save("a.csv", snapshot="Interim", status="open")


def test_an_identified_snapshot_is_for_admins(site, cohort, researcher, save):
    with pytest.raises(Forbidden):
        lock_snapshot(site, researcher, "Real", Selection(), identified=True)
    lock_snapshot(site, COMMAND_LINE, "Real", Selection(), identified=True)

    assert list_snapshots(site, researcher) == []
    for identified in (False, True):
        with pytest.raises(Refused):
            save("a.csv", snapshot="Real", identified=identified, actor=researcher)
    assert "\na,1," in save("a.csv", snapshot="Real", identified=True)[0].read_text("utf-8")


def test_the_commands_lock_list_and_export(run, cohort, tmp_path):
    assert run("snapshots", "lock", "Q1", "--since", "2026-02-01", "--status", "Finished")[0] == 0

    assert run("snapshots", "list")[1].endswith("\tmasked\t1 sessions\t1 stages\n")
    assert run("export", "out.csv", "--snapshot", "Q1")[0] == 0
    assert "Read." in (tmp_path / "out.csv").read_text("utf-8")
