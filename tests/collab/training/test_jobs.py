import subprocess
import sys
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collab.access import COMMAND_LINE
from collab.audit import audit_trail
from collab.cli import training as command
from collab.errors import Refused
from collab.policies.registry import find_policy
from collab.policies.removal import delete_policy
from collab.policies.views import list_policies
from collab.privacy.patients import record_consent
from collab.privacy.withdrawal import withdraw_patient
from collab.training import watching
from collab.training.jobs import cancel_job, list_jobs, start_training
from collab.training.running import run_queued
from collab.training.watching import MOST_POINTS, Curve
from collab.users import disable_user
from tests.cohort import cohort
from tests.made_up_policies import write_policy
from tests.rating_lab import add_user


@pytest.fixture
def jobs(site):
    return lambda: {job["name"]: job for job in list_jobs(site, COMMAND_LINE)}


def policies(site):
    return [policy["name"] for policy in list_policies(site, COMMAND_LINE)["policies"]]


def test_the_command_adds_a_policy_and_promotes_nothing(site, run, write, jobs):
    file = write(cohort(more="x,,Nap.,,").replace("draft", "Message"))

    status, out = run("train", "--name", "v2", "--from", str(file), "--map", "draft=Message")

    assert (status, out.splitlines()[0]) == (0, "v2 against starter: better.")
    assert list_policies(site, COMMAND_LINE)["active"] == {"intervention": "starter"}
    assert find_policy(site, "v2").provenance["source"] == "file"
    job = jobs()["v2"]
    assert (job["state"], job["progress"]["curves"][0]["steps"][-1]) == ("finished", 300)
    assert job["counts"]["gathered"]["sessions with no outcome"] == 1
    assert not site.database.has_rows("sessions", "patients")
    trail = [event.action for event in audit_trail(site, COMMAND_LINE).events]
    assert trail == ["add policy", "start training"]


def test_it_starts_from_the_active_policy_unless_told_otherwise(site, run, enough, write):
    run("train", "--name", "v2")
    run("policies", "promote", "v2")
    run("train", "--name", "v3")
    run("train", "--name", "v4", "--base", "STARTER")
    run("tasks", "add", "reviews")
    other = ("train", "--name", "v5", "--task", "reviews", "--from", str(write(cohort())))

    assert [find_policy(site, name).provenance["base"] for name in ("v3", "v4")] == [
        "v2",
        "starter",
    ]
    assert "is of the task intervention" in run(*other, "--base", "v2")[0]
    assert "a policy named v2" in run("train", "--name", "V2")[0]


def test_too_little_data_is_refused_before_torch_loads(write):
    script = "import sys; sys.modules['torch'] = None; from collab.cli.main import main; main()"
    line = [sys.executable, "-c", script, "train", "--name", "v2", "--from", write(cohort(3))]

    ended = subprocess.run(line, capture_output=True, text=True)

    assert ended.returncode == 1
    assert "Still needed: 17" in ended.stderr


def test_a_crash_quotes_no_text_and_leaves_nothing(site, run, enough, jobs, learner, caplog):
    message, _ = run("train", "--name", "v2", "--seed", str(learner.CRASHES))

    assert "ValueError" in message
    assert "espresso" not in message + caplog.text + repr(jobs())
    assert jobs()["v2"]["state"] == "failed"
    assert not list(site.home.rglob("*.safetensors"))
    assert run("train", "--name", "v2")[0] == 0


@pytest.mark.parametrize("how", ["withdraws", "refuses", "cancelled"])
def test_what_happens_at_the_last_moment_still_stops_the_policy(
    site, enough, jobs, learner, monkeypatch, how
):
    job_id = start_training(site, COMMAND_LINE, "v2", "intervention")
    events = {
        "withdraws": lambda: withdraw_patient(site, COMMAND_LINE, "c4"),
        "refuses": lambda: record_consent(site, COMMAND_LINE, "c4", False, True, True),
        "cancelled": lambda: cancel_job(site, COMMAND_LINE, job_id),
    }
    monkeypatch.setattr(learner, "before_sealing", events[how])
    monkeypatch.setattr(watching, "EVERY_SECONDS", 600)

    run_queued(site, job_id)

    assert policies(site) == ["starter"]
    assert not list(site.home.rglob("*.safetensors"))
    job = jobs()["v2"]
    assert job["state"] == how or "withdrew, or refused" in job["problem"]


def test_a_policy_that_was_moved_in_but_never_recorded_is_removed(
    site, run, enough, jobs, monkeypatch
):
    def rename_and_die(source, target):
        source.replace(target)
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", rename_and_die)
        run("train", "--name", "v2")

    assert (jobs()["v2"]["state"], policies(site)) == ("failed", ["starter"])
    write_policy(site.folder.policies / "v2")
    assert "a policy named v2" in run("train", "--name", "v2")[0]
    assert policies(site) == ["starter", "v2"]


def test_the_command_does_not_invite_a_promotion_that_is_refused(run, enough, learner, monkeypatch):
    told = []
    monkeypatch.setattr(command, "tell", told.append)

    run("train", "--name", "v2", "--seed", str(learner.HARMS))

    assert "cannot serve patients" in told[-1]


def test_a_queued_job_that_a_restore_has_removed_is_passed_over(site, jobs):
    run_queued(site, "gone")

    assert jobs() == {}


def test_a_waiting_job_holds_its_name_and_its_base(site, run, enough, jobs):
    run("train", "--name", "v2")
    job_id = start_training(site, COMMAND_LINE, "v3", "intervention", base="v2")
    with pytest.raises(Refused, match="already making"):
        start_training(site, COMMAND_LINE, "V3", "intervention")
    with pytest.raises(Refused, match="v3 is being trained from it"):
        delete_policy(site, COMMAND_LINE, "v2")

    cancel_job(site, COMMAND_LINE, job_id)
    run_queued(site, job_id)

    assert (jobs()["v3"]["state"], policies(site)) == ("cancelled", ["starter", "v2"])


def test_a_job_runs_with_the_rights_that_its_owner_has_by_then(site, enough, jobs):
    add_user(site, "Root", "admin")
    job_id = start_training(site, add_user(site, "Ada", "researcher"), "v2", "intervention")
    disable_user(site, COMMAND_LINE, "Ada")

    run_queued(site, job_id)

    assert "needs the admin or researcher role" in jobs()["v2"]["problem"]


@given(st.integers(1, 12 * MOST_POINTS))
def test_each_point_of_a_curve_is_the_mean_of_its_steps(steps):
    curve, losses = Curve(), [step % 7 for step in range(steps)]
    for loss in losses:
        curve.add(loss)

    ends, means = curve.points().values()

    spans = zip([0, *ends], ends, strict=False)
    assert means == pytest.approx([fmean(losses[start:end]) for start, end in spans], abs=1e-4)
    assert (ends[-1], len(ends) <= MOST_POINTS) == (steps, True)
