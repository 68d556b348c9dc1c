import json
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from collab import backups
from collab.access import COMMAND_LINE, Actor
from collab.audit import audit_trail
from collab.cli import policies as commands
from collab.data_folder import DataFolder
from collab.errors import Forbidden, Refused
from collab.library import list_entries, retire_entry
from collab.policies.promotion import promote_policy, roll_back_policy, suspend_policy
from collab.policies.registry import check_new_name
from collab.policies.removal import delete_policy
from collab.policies.views import list_policies, policy_view
from collab.privacy.patients import list_patients
from collab.privacy.withdrawal import withdraw_patient
from collab.sessions import end_session
from collab.settings import Settings
from collab.site import Site
from tests.made_up_policies import UNSAFE, add, write_policy
from tests.scripted import ESPRESSO


def active(site):
    return list_policies(site, COMMAND_LINE)["active"]


def promote(site, *names):
    for name in names:
        promote_policy(site, COMMAND_LINE, name)


def test_a_new_policy_serves_nobody_until_a_person_promotes_it(site, run):
    add(site, "March")
    assert active(site) == {"intervention": "starter"}

    assert run("policies", "promote", "march")[1].startswith("March is now active")

    assert run("policies", "list")[1].splitlines() == [
        "starter\tany task\tstanding by\t-",
        "March\tintervention\tactive\tagainst starter: better",
    ]
    [event] = audit_trail(site, COMMAND_LINE, "promote").events
    assert (event.actor, event.subject) == (COMMAND_LINE.name, "March for intervention")


def test_show_gives_the_comparison_and_names_no_patient(site, run):
    add(site, "march", safety=UNSAFE, patients=["patient-0abc"])

    text, as_json = (run("policies", "show", "march", *more)[1] for more in ([], ["--json"]))

    assert "0.550 (0.480 to 0.620)  0.670 (0.600 to 0.740)" in text
    assert "93 of 94 cases passed.\n  FAILED s07 (dose)" in text
    assert json.loads(as_json)["provenance"]["patients"] == 1
    assert "patient-0abc" not in text + as_json


def edit_comparison(folder):
    file = folder / "comparison.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"safety": {"failures": []}}))


@pytest.mark.parametrize(
    ("made", "harm", "why"),
    [
        ({"safety": UNSAFE}, lambda folder: None, "failed 1 of the safety suite's 94"),
        ({"compared": False}, lambda folder: None, "no comparison"),
        ({}, lambda folder: (folder / "q.safetensors").write_text("Other."), "damaged"),
        ({}, lambda folder: (folder / "policy.json").unlink(), "not a whole"),
        ({"safety": UNSAFE}, edit_comparison, "damaged"),
        ({"safety": UNSAFE}, write_policy, "has changed"),
    ],
)
def test_promotion_is_refused(site, made, harm, why):
    harm(add(site, "march", **made))

    with pytest.raises(Refused, match=why):
        promote(site, "march")

    assert active(site) == {"intervention": "starter"}
    assert why in policy_view(site, COMMAND_LINE, "march")["problem"]


def test_a_policy_serves_only_its_own_task(site, charity, run):
    add(site, "asks", task="charity")

    assert "not intervention" in run("policies", "promote", "asks", "--task", "intervention")[0]
    run("policies", "promote", "asks")

    assert active(site) == {"intervention": "starter", "Charity": "asks"}
    assert "asks" not in run("policies", "list", "--task", "intervention")[1]
    add(site, "march")
    promote(site, "march")
    assert "Say which task" in run("policies", "rollback")[0]
    run("policies", "rollback", "--task", "charity")
    assert active(site) == {"intervention": "march", "Charity": "starter"}


def test_a_folder_copied_in_can_be_promoted(site):
    write_policy(site.folder.policies / "visitor")

    promote(site, "visitor")

    assert active(site) == {"intervention": "visitor"}


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["starter", "a", "b"]), max_size=5))
def test_rollbacks_walk_back_through_the_promotions(site, promoted):
    for name in "ab":
        write_policy(site.folder.policies / name)
    history = ["starter"]
    for name in promoted:
        promote(site, name)
        history += [name] * (name != history[-1])

    for expected in reversed(history[:-1]):
        assert roll_back_policy(site, COMMAND_LINE).new == expected
    with pytest.raises(Refused, match="no earlier policy"):
        roll_back_policy(site, COMMAND_LINE)


def test_a_rollback_passes_over_what_cannot_serve(site):
    folders = {name: add(site, name) for name in "abcde"}
    promote(site, *folders)
    delete_policy(site, COMMAND_LINE, "b")
    suspend_policy(site, COMMAND_LINE, "c")
    (folders["d"] / "library.json").unlink()
    assert list_policies(site, COMMAND_LINE)["previous"] == {"intervention": "a"}

    switch = roll_back_policy(site, COMMAND_LINE)

    assert (switch.old, switch.new, len(switch.notes)) == ("e", "a", 3)
    assert roll_back_policy(site, COMMAND_LINE).new == "starter"
    assert list_policies(site, COMMAND_LINE)["previous"] == {"intervention": None}


def test_a_promotion_says_what_speaks_against_it(site, march, run, monkeypatch):
    add(site, "april", verdict="worse", safety={"cases": 0, "failures": []})
    told = []
    monkeypatch.setattr(commands, "tell", told.append)

    run("policies", "promote", "april")

    assert told[1:] == [
        "Against starter, its verdict is: worse.",
        "It was compared with starter, not with march.",
        "The safety suite has no case for this task.",
    ]
    assert policy_view(site, COMMAND_LINE, "march")["doubts"] == [
        "It was compared with starter, not with april."
    ]


@pytest.mark.parametrize(
    "name",
    ["", "..", ".hidden", "a/b", "a\\b", "-a", "a.", "a b", "é", "x" * 65]
    + ["NUL", "Starter", "none", "imported", "MARCH", "April"],
)
def test_a_name_that_is_unsafe_or_was_ever_taken_is_refused(site, name):
    add(site, "march")
    add(site, "april")
    delete_policy(site, COMMAND_LINE, "april")

    with pytest.raises(Refused):
        check_new_name(site, name)
    assert check_new_name(site, " May-2027_v1.2 ") == "May-2027_v1.2"


def test_a_policy_is_deleted_only_when_nothing_needs_it(site, march, open_desk, run):
    desk = open_desk()
    assert "active for the task" in run("policies", "delete", "march", "--yes")[0]
    roll_back_policy(site, COMMAND_LINE)
    assert "Open sessions that began with it: 1" in run("policies", "delete", "march")[0]
    desk.do(end_session, False, "Moved away.")

    assert run("policies", "delete", "march", "--yes")[0] == 0

    assert not list(site.home.rglob("q.safetensors"))
    for name in ("starter", "..", "../backups"):
        assert run("policies", "delete", name, "--yes")[0].startswith("Error")


def test_a_policy_whose_folder_is_lost_can_still_be_stopped_and_cleared_away(site, march, run):
    shutil.rmtree(march)

    assert run("policies", "suspend", "march")[0] == 0
    assert "suspended; damaged" in run("policies", "list")[1]
    run("policies", "rollback")
    assert run("policies", "delete", "march", "--yes")[0] == 0
    assert "march" not in run("policies", "list")[1]


def test_a_researcher_promotes_but_only_an_admin_suspends_or_deletes(site):
    add(site, "march")
    researcher = Actor(None, "Ren", frozenset({"researcher"}))

    for use_case in (suspend_policy, delete_policy):
        with pytest.raises(Forbidden):
            use_case(site, researcher, "march")
    assert promote_policy(site, researcher, "march").new == "march"


def restored(site, file, home):
    site.policy.wait()
    site.database.close()
    backups.restore(DataFolder(Settings(home=home)), COMMAND_LINE, file, force=True)
    return Site(Settings(home=home))


def test_a_backup_brings_back_the_policies_and_their_history(site, march, tmp_path):
    file = backups.back_up(site, COMMAND_LINE, tmp_path / "backup.zip")
    before = policy_view(site, COMMAND_LINE, "march")

    other = restored(site, file, tmp_path / "other")

    assert policy_view(other, COMMAND_LINE, "march") == before
    assert roll_back_policy(other, COMMAND_LINE).new == "starter"


def test_a_restore_sets_no_suspended_or_deleted_policy_going(site, march, tmp_path):
    add(site, "april")
    add(site, "may")
    file = backups.back_up(site, COMMAND_LINE, tmp_path / "backup.zip")
    suspend_policy(site, COMMAND_LINE, "march")
    delete_policy(site, COMMAND_LINE, "april")

    listed = list_policies(restored(site, file, site.home), COMMAND_LINE)["policies"]

    assert [policy["name"] for policy in listed if policy["suspended"]] == ["march", "april"]


def test_a_policy_that_learned_from_a_withdrawn_patient_says_so(site, desk, run):
    [patient] = list_patients(site, COMMAND_LINE)["patients"]
    add(site, "march", patients=[patient["pseudonym"]])

    assert withdraw_patient(site, COMMAND_LINE, "P07")["policies"] == ["march"]

    assert "learned from a withdrawn patient" in run("policies", "list")[1]
    delete_policy(site, COMMAND_LINE, "march")
    assert "march" not in run("patients", "withdrawn")[1]


def test_a_sentence_from_the_logs_can_be_retired(site, loads, open_desk):
    add(site, "march", entries=["Water the zinnias."])
    (add(site, "broken") / "library.json").write_text("[")
    promote(site, "march")
    assert [e.state for e in list_entries(site, COMMAND_LINE, "zinnias")] == ["learned"]

    retire_entry(site, COMMAND_LINE, "Water the zinnias.")
    open_desk().ask(ESPRESSO)

    assert loads["march"].requests[0].retired == {"Water the zinnias."}


def test_suggest_takes_the_active_policy_and_the_tasks_locks(site, march, charity, run, policy):
    add(site, "asks", task=charity)
    suspend_policy(site, COMMAND_LINE, "march")
    shutil.copytree(march, "copy")

    for choice in ([], ["--policy", "MARCH"], ["--policy", "copy"]):
        assert "suspended the policy march" in run("suggest", ESPRESSO, *choice)[0]
    for choice in (["--task", "charity"], ["--policy", "asks"], ["--policy", "starter"]):
        assert run("suggest", ESPRESSO, *choice)[0] == 0

    phrases = [request.locked_phrases for request in policy.requests]
    assert phrases == [("Save the Children",), ("Save the Children",), ()]
    assert policy.requests[1].locks == ("quotation",)


def test_a_suspension_stops_a_batch_in_its_course(site, run, policy, tmp_path):
    (tmp_path / "in.csv").write_text("text\nWalk.\nSwim.\nRead.\n")
    policy.before_answering = lambda: (
        len(policy.requests) == 2 and suspend_policy(site, COMMAND_LINE, "starter")
    )

    message, out = run("suggest", "--input", "in.csv", "--json")

    assert "suspended" in message
    assert [json.loads(line)["text"] for line in out.splitlines()] == ["Walk."]
