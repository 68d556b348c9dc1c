"""The queue of jobs, in the data folder. It holds their ids and nothing else."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from huey import SqliteHuey
from huey.api import TaskWrapper

from collab.site import Site
from collab.training.turns import KILLED, clear_killed, fail, training_folder


def enqueue(site: Site, job_id: str) -> None:
    with open_queue(site) as run:
        run(job_id)


@contextmanager
def open_queue(site: Site) -> Iterator[TaskWrapper]:
    """The queue's one task. Calling it with a job's id adds that to the queue."""
    (file := training_folder(site) / "queue.db").touch(mode=0o600)
    huey = SqliteHuey("training", filename=str(file), results=False)

    @huey.task()
    def run(job_id: str) -> None:
        """In a process of its own, whose memory is all given back when it ends."""
        with start_process(site, job_id) as process:
            failed = process.wait()
        clear_killed(site)
        if failed:
            fail(site, job_id, KILLED)

    try:
        yield run
    finally:
        huey.storage.close()


def start_process(site: Site, *job_id: str) -> subprocess.Popen[bytes]:
    """The worker, or with an id that job. It ends with this process, which closes its input."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "collab.training.worker", *job_id],  # -P: no user's models.py
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"STAGEWISE_HOME": str(site.home)},
        process_group=0,  # so that Ctrl-C reaches the server alone
    )
