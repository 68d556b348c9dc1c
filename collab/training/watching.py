"""Keeps a running job's row up to date, and stops the job when it should not go on."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from math import isfinite
from threading import Event, Lock, Thread
from typing import Any

from sqlalchemy import update

from collab.errors import Refused
from collab.site import Site
from collab.training.gathering import Gathered
from collab.training.turns import fail
from storage.database import StorageError
from storage.tables.training import TrainingJob

EVERY_SECONDS = 1.0
MOST_POINTS = 120
MOST_CURVES = 16
"""There is one for each stage of the longest session."""


@dataclass
class Curve:
    """The mean loss of each `width` steps in a row. The width doubles to keep the points few."""

    means: list[float] = field(default_factory=list)
    width: int = 1
    steps: int = 0

    def add(self, loss: float) -> None:
        if self.steps == self.width * MOST_POINTS:
            pairs = zip(self.means[::2], self.means[1::2], strict=True)
            self.means, self.width = [(a + b) / 2 for a, b in pairs], 2 * self.width
        if begun := self.steps % self.width:
            self.means[-1] += (loss - self.means[-1]) / (begun + 1)
        else:
            self.means.append(loss)
        self.steps += 1

    def points(self) -> dict[str, list[float]]:
        ends = [min(self.width * (place + 1), self.steps) for place in range(len(self.means))]
        return {"steps": [*ends], "losses": [round(mean, 5) for mean in self.means]}


class Watch:
    def __init__(self, site: Site, job_id: str) -> None:
        self._site, self._job_id = site, job_id
        self.gathered: Gathered | None = None
        """Once it is set, a withdrawal among its patients stops the job."""
        self._step: dict[str, Any] = {}
        self._curves: dict[str, Curve] = {}
        self._lock = Lock()

    def progress(self, title: str, done: int, total: int, loss: float | None) -> None:
        with self._lock:
            self._step = {"step": title, "done": int(done), "total": int(total)}
            has_room = title in self._curves or len(self._curves) < MOST_CURVES
            if has_room and loss is not None and isfinite(loss):
                self._curves.setdefault(title, Curve()).add(float(loss))

    def view(self) -> dict[str, Any]:
        with self._lock:
            curves = [{"title": title} | curve.points() for title, curve in self._curves.items()]
            return self._step | {"curves": curves}

    @contextmanager
    def watching(self) -> Iterator[None]:
        """In the main thread. A stop, and SIGTERM too, reaches the block as a KeyboardInterrupt,
        so it need not wait for the next report of progress.
        """
        ended = Event()
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        (thread := Thread(target=self._watch, args=[ended], daemon=True)).start()
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, lambda *_: None)
            ended.set()
            thread.join()
            signal.signal(signal.SIGTERM, before)

    def _watch(self, ended: Event) -> None:
        while not ended.wait(EVERY_SECONDS):
            with suppress(StorageError):  # a busy database is no reason to stop
                if not self._may_go_on():
                    os.kill(os.getpid(), signal.SIGTERM)

    def _may_go_on(self) -> bool:
        try:
            with self._site.database.read() as db:
                if self.gathered:
                    self.gathered.check_consent(db)
        except Refused as refusal:
            fail(self._site, self._job_id, str(refusal))
        running = update(TrainingJob).filter_by(id=self._job_id, state="running")
        saving = running.values(progress=self.view())
        with self._site.database.write() as db:
            return bool(db.connection().execute(saving).rowcount)
