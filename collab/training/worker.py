"""The process that takes jobs from the queue, and the process of each job."""

import logging
import os
import signal
import sys
import time
from threading import Thread

from sqlalchemy import select

from collab.errors import log_failure
from collab.settings import Settings, lower_priority
from collab.site import Site
from collab.training.queue import open_queue, start_process
from collab.training.turns import clear_killed
from storage.tables.training import TrainingJob

RESTART_SECONDS = 2


def start_worker(site: Site) -> None:
    """Keep a worker going for as long as this process lives."""

    def keep() -> None:
        while True:
            with start_process(site) as worker:
                status = worker.wait()
            logging.getLogger("stagewise").error("The worker ended (%s). Restarting it.", status)
            time.sleep(RESTART_SECONDS)

    Thread(target=keep, name="worker", daemon=True).start()


def _take_jobs(site: Site) -> None:
    clear_killed(site)
    with open_queue(site) as run:
        # A kill or a restore may have dropped one from the queue. A job that is in twice runs once.
        waiting = select(TrainingJob.id).filter_by(state="queued").order_by(TrainingJob.created_at)
        with site.database.read() as db:
            for job_id in db.scalars(waiting):
                run(job_id)
        run.huey.create_consumer(periodic=False, max_delay=1).run()


def _end_with_parent(is_job: bool) -> None:
    os.read(sys.stdin.fileno(), 1)
    if is_job:
        os.kill(os.getpid(), signal.SIGTERM)  # lets it clear up
        time.sleep(5)
    os._exit(1)


def main(job_id: str | None = None) -> None:
    Thread(target=_end_with_parent, args=[job_id is not None], daemon=True).start()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        if job_id is None:
            _take_jobs(Site(Settings()))
        else:
            from collab.training.running import run_queued

            run_queued(Site(Settings()), job_id)
    except Exception as error:
        log_failure("The worker", error)
        sys.exit(1)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        lower_priority()
    main(*sys.argv[1:])
