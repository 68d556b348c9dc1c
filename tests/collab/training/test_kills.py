"""Real processes, with the quick learner in each, stopped in every way."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from collab.access import COMMAND_LINE
from collab.privacy.withdrawal import withdraw_patient
from collab.settings import NICENESS
from collab.training.jobs import cancel_job, list_jobs, start_training
from storage.tables.training import TrainingJob
from tests.quick_learner import STALLS
from tests.subprocesses import run_first

SERVER = """
import time
from collab.settings import Settings
from collab.site import Site
from collab.training.worker import start_worker
start_worker(Site(Settings()))
time.sleep(600)
"""
COMMAND = "from collab.cli.main import main; main()"


def until(found):
    for _ in range(2400):
        if result := found():
            return result
        time.sleep(0.05)
    pytest.fail("It never happened.")


def ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
def started(enough, tmp_path):
    """In a folder where the user has a models.py of their own."""
    (tmp_path / "models.py").write_text("raise SystemExit('shadowed')")
    env = os.environ | run_first(tmp_path, "tests.quick_learner")

    @contextmanager
    def started(script, *arguments):
        command = [sys.executable, "-P", "-c", script, *arguments]
        with psutil.Popen(command, env=env, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
            try:
                yield process
            finally:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    return started


@pytest.fixture
def work(site):
    return site.home / "training" / "work"


@pytest.fixture
def stalled(work):
    """Waits until a job has written half of its policy, and returns its process."""
    half = work / "editor.safetensors"
    return lambda: psutil.Process(int(until(lambda: half.exists() and half.read_text())))


def state(site, job_id):
    """As it is stored, since listing the jobs would itself clear up after a kill."""
    with site.database.read() as db:
        return db.get_one(TrainingJob, job_id).state


def test_the_worker_outlives_its_jobs_and_ends_with_the_server(site, started, stalled, work):
    def stop_a_job(stop):
        job_id = start_training(site, COMMAND_LINE, "v2", "intervention", seed=STALLS)
        job = stalled()
        assert job.nice() >= NICENESS
        worker = job.parent()
        stop(job_id, job, worker)
        until(lambda: ended(job) and state(site, job_id) != "running" and not work.exists())
        return state(site, job_id), worker

    with started(SERVER) as server:
        assert stop_a_job(lambda id_, *_: cancel_job(site, COMMAND_LINE, id_))[0] == "cancelled"
        assert stop_a_job(lambda _, job, worker: job.kill())[0] == "failed"
        assert stop_a_job(lambda _, job, worker: worker.kill())[0] == "failed"
        outcome, worker = stop_a_job(lambda *_: server.kill())

    assert outcome == "failed"
    until(lambda: ended(worker))
    assert not site.folder.policies.exists()


def test_a_killed_command_is_found_out_and_gives_up_its_turn(site, started, stalled, work, run):
    with started(COMMAND, "train", "--name", "v2", "--seed", str(STALLS)):
        assert stalled().nice() >= NICENESS
        assert [job["state"] for job in list_jobs(site, COMMAND_LINE)] == ["running"]

    assert run("train", "--name", "v2")[0] == 0
    assert [job["state"] for job in list_jobs(site, COMMAND_LINE)] == ["finished", "failed"]
    assert not work.exists()


def test_a_withdrawal_stops_a_job_in_the_middle(site, started, stalled, work):
    with started(COMMAND, "train", "--name", "v2", "--seed", str(STALLS)) as command:
        stalled()
        withdraw_patient(site, COMMAND_LINE, "c4")

        assert command.wait(120) == 1

    assert not work.exists()
    assert "withdrew" in list_jobs(site, COMMAND_LINE)[0]["problem"]
