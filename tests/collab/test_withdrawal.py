import json
import zipfile
from datetime import date

import pytest
from sqlalchemy import select

from collab import stages, suggestions
from collab.access import COMMAND_LINE
from collab.backups import back_up
from collab.errors import Refused
from collab.privacy.adverse_events import log_adverse_event
from collab.privacy.consent import withdrawn_among
from collab.privacy.patients import list_patients, record_consent
from collab.privacy.preview import hide_phrase
from collab.privacy.withdrawal import list_withdrawals, withdraw_patient
from storage.database import StorageError
from storage.tables.core import Base, Patient

SECRET = "zebra"
CODE = "Quagga-7"
WITHOUT_PATIENT_DATA = {
    *("site_values", "users", "tokens", "audit_events", "tasks", "library_changes"),
    *("withdrawals", "imports", "snapshots", "identities"),
    *("studies", "study_raters", "study_readers"),
    *("policy_changes", "training_jobs", "trials", "trial_arms", "trial_blocks", "api_tokens"),
}


@pytest.fixture
def patient(site, open_desk):
    """Has the secret in every kind of text, some of it long since overwritten."""
    desk = open_desk(CODE)
    desk.write(f"An abandoned {SECRET} draft. " * 300)
    desk.ask(f"Have an espresso after dinner. Draw a {SECRET}.", context=f"Keeps a {SECRET}.")
    desk.on_round(suggestions.accept, 0)
    desk.commit()
    revision = desk.view["stages"][0]["revision"]
    desk.do(stages.amend_stage, 1, revision, f"Paint a {SECRET}.", True, f"Not that {SECRET}.")
    log_adverse_event(site, desk.actor, CODE, "other", date.today(), description=f"{SECRET} bite")
    hide_phrase(site, desk.actor, desk.id, SECRET)
    site.policy.wait()
    return desk


def traces(home):
    """The files, and the members of backups, that hold the secret or the code."""
    contents = {file.name: file.read_bytes() for file in home.rglob("*") if file.is_file()}
    for file in home.rglob("*.zip"):
        with zipfile.ZipFile(file) as backup:
            contents |= {f"{file.name}/{name}": backup.read(name) for name in backup.namelist()}
    wanted = (SECRET.encode(), CODE.lower().encode())
    return [name for name, held in contents.items() if any(w in held.lower() for w in wanted)]


def test_no_byte_of_their_text_stays_in_the_data_folder(site, patient, open_desk, exported):
    open_desk("P02").commit("Walk daily.")
    exported(identified=False)
    site.folder.backups.mkdir(exist_ok=True)
    back_up(site, COMMAND_LINE, site.folder.backups)
    assert len(traces(site.home)) >= 2

    withdraw_patient(site, COMMAND_LINE, CODE.upper())

    assert traces(site.home) == []
    assert [record["stages"][0]["final"] for record in exported()] == ["Walk daily."]
    with site.database.read() as db:
        assert withdrawn_among(db, ["quagga-7", "P02"]) == {"quagga-7"}


def test_every_table_is_erased_with_its_patient_or_is_known_to_hold_nothing_of_them():
    erased = {"patients", "sessions"}
    for table in Base.metadata.sorted_tables:
        parents = {k.column.table.name for k in table.foreign_keys if k.ondelete == "CASCADE"}
        if parents & erased:
            erased.add(table.name)

    assert set(Base.metadata.tables) - erased == WITHOUT_PATIENT_DATA


def test_the_policies_trained_on_them_are_listed(site, patient, run):
    [listed] = list_patients(site, COMMAND_LINE)["patients"]
    for name, patients in (("march", [listed["pseudonym"]]), ("april", ["patient-0"])):
        (site.folder.policies / name).mkdir(parents=True)
        description = json.dumps({"provenance": {"patients": patients}})
        (site.folder.policies / name / "policy.json").write_text(description)
    (site.folder.policies / "broken").mkdir()

    assert run("patients", "withdraw", CODE, "--yes") == (0, "march\n")
    [entry] = list_withdrawals(site, COMMAND_LINE)
    assert (entry["policies"], entry["unreadable_policies"]) == (["march"], ["broken"])


def test_the_command_erases_nothing_unless_confirmed(site, patient, run, monkeypatch):
    monkeypatch.setattr("sys.stdin.readline", lambda: "n\n")
    monkeypatch.setattr("builtins.input", lambda prompt="": "n")

    assert run("patients", "withdraw", CODE)[0] == 1
    assert list_patients(site, COMMAND_LINE)["total"] == 1


def test_an_erasure_that_was_cut_short_says_so_and_can_be_finished(site, patient, run):
    def busy():
        raise StorageError("The database is busy.")

    site.database.scrub = busy
    with pytest.raises(Refused, match="traces may remain"):
        withdraw_patient(site, COMMAND_LINE, CODE)
    assert not list_withdrawals(site, COMMAND_LINE)[0]["scrubbed"]

    run("patients", "withdrawn")

    assert list_withdrawals(site, COMMAND_LINE)[0]["scrubbed"]
    assert traces(site.home) == []


def test_an_older_backup_undoes_neither_a_withdrawal_nor_a_refusal(site, patient, open_desk, run):
    desk = open_desk("P02")
    run("backup", "old.zip")
    withdraw_patient(site, COMMAND_LINE, CODE)
    record_consent(site, desk.actor, "P02", training=False, rating=True, export=True)
    site.database.close()

    assert run("restore", "old.zip", "--force")[0] == 0

    with site.database.read() as db:
        assert db.scalars(select(Patient.code)).all() == ["P02"]
    assert not list_patients(site, COMMAND_LINE)["patients"][0]["consent"]["training"]
    assert traces(site.home) == []
