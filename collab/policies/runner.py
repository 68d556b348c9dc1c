"""Holds a few policies in memory for the server, and runs them one call at a time."""

from __future__ import annotations

import logging
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from queue import Queue
from threading import Condition, Lock, Thread
from typing import TYPE_CHECKING, Literal

from collab.errors import PolicyUnavailable, Refused, log_failure
from collab.policies import MOST_LOADED

if TYPE_CHECKING:
    from models.policy.policy import Policy

CARRY_ON = "You can still write and commit."
PATIENCE = 2.0
"""Seconds that a request waits for a load before the user is told of it."""

LoadState = Literal["idle", "loading", "ready", "failed"]


def load_policy(folder: Path) -> Policy:
    from models.policy.policy import Policy  # imports torch

    return Policy.load(folder)


class PolicyRunner:
    """Loads in the background, so the page works while a policy loads and if it fails."""

    def __init__(self, load: Callable[[str], Policy], usual: Callable[[], str]) -> None:
        """`usual` names the policy that most new sessions get."""
        self.usual = usual
        self.failures: dict[str, str] = {}
        """Why each policy's last load failed."""
        self._load = load
        self._held: OrderedDict[str, Policy] = OrderedDict()  # the least recently used first
        self._wanted: set[str] = set()
        self._books = Condition()
        self._turn = Lock()  # one for all, as policies share the models that they have in common
        self._jobs: Queue[Callable[[], None]] = Queue()

    def start(self) -> None:
        Thread(target=self._work, name="policy", daemon=True).start()
        self.warm(self.usual())

    def later(self, job: Callable[[], None]) -> None:
        """Run `job` in the background, after every earlier job and load."""
        self._jobs.put(job)

    def wait(self) -> None:
        """Block until the background has nothing left to do."""
        self._jobs.join()

    def state_of(self, name: str) -> LoadState:
        if name in self._held:
            return "ready"
        return "loading" if name in self._wanted else "failed" if name in self.failures else "idle"

    def warm(self, name: str) -> LoadState:
        """Load it ahead of need, unless that would push another out. Returns its state."""
        with self._books:
            if self.state_of(name) == "idle" and len({*self._held, *self._wanted}) < MOST_LOADED:
                self._want(name)
            return self.state_of(name)

    def load_now(self, name: str) -> None:
        """For background jobs only, since they run on the thread that loads."""
        with self._books:
            if name in self._held:
                return
            self._wanted.add(name)
            self.failures.pop(name, None)
            if len(self._held) >= MOST_LOADED:
                self._held.popitem(last=False)
        try:
            policy = self._load(name)
            with self._books:
                self._held[name] = policy
        except (Refused, OSError) as error:
            self.failures[name] = str(error)
            logging.getLogger("stagewise").error("%s", error)
        finally:
            with self._books:
                self._wanted.discard(name)
                self._books.notify_all()

    @contextmanager
    def turn(self, name: str) -> Iterator[Policy]:
        """The policy, for this caller alone. Any failure becomes `PolicyUnavailable`."""
        with self._books:
            if self.state_of(name) in ("idle", "failed"):
                self._want(name)
            self._books.wait_for(lambda: self.state_of(name) != "loading", PATIENCE)
            if name not in self._held:
                why = self.failures.get(name, "The model is still loading.")
                raise PolicyUnavailable(f"{why} {CARRY_ON}")
            self._held.move_to_end(name)
            policy = self._held[name]
        with self._turn:
            try:
                yield policy
            except Exception as error:
                log_failure("The policy", error)
                raise PolicyUnavailable(f"The model failed on this text. {CARRY_ON}") from None

    def _want(self, name: str) -> None:
        self._wanted.add(name)
        self.later(partial(self.load_now, name))

    def _work(self) -> None:
        while True:
            job = self._jobs.get()
            try:
                job()
            except Exception as error:
                log_failure("A background job", error)
            finally:
                self._jobs.task_done()
