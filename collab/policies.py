"""Finding a policy, and running it for the server one call at a time."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Queue
from threading import Lock, Thread
from typing import TYPE_CHECKING, Literal

from collab.errors import PolicyUnavailable, Refused, log_failure
from models.starter import STARTER_FOLDER

if TYPE_CHECKING:
    from models.policy.policy import Policy

STARTER = "starter"
CARRY_ON = "You can still write and commit."


def policy_folder(home: Path, name: str) -> Path:
    """`name` is `starter`, a folder under the data folder's `policies/`, or a path."""
    if name == STARTER:
        return STARTER_FOLDER
    for folder in (home / "policies" / name, Path(name)):
        if folder.is_dir():
            return folder
    raise Refused(
        f"There is no policy {name}. Give `{STARTER}`, a name under {home / 'policies'}, "
        "or the path of a policy folder."
    )


def load_policy(folder: Path) -> Policy:
    from models.policy.policy import Policy  # imports torch

    return Policy.load(folder)


class PolicyRunner:
    """Loads a policy in the background, so the page works while it loads and if it fails."""

    def __init__(self, name: str, load: Callable[[], Policy]) -> None:
        self.name = name
        self.state: Literal["loading", "ready", "failed"] = "loading"
        self.failure = ""
        """Why the last load failed."""
        self._load = load
        self._policy: Policy | None = None
        self._turn = Lock()
        self._jobs: Queue[Callable[[], None]] = Queue()

    def start(self) -> None:
        Thread(target=self._work, name="policy", daemon=True).start()
        self.later(self._load_once)

    def later(self, job: Callable[[], None]) -> None:
        """Run `job` in the background, after the load and every earlier job."""
        self._jobs.put(job)

    def wait(self) -> None:
        """Block until the background has nothing left to do."""
        self._jobs.join()

    @contextmanager
    def turn(self) -> Iterator[Policy]:
        """The policy, for this caller alone. Any failure becomes `PolicyUnavailable`."""
        if self.state == "failed":
            self.state = "loading"
            self.later(self._load_once)
            raise PolicyUnavailable(f"{self.failure} Stagewise is trying again. {CARRY_ON}")
        if self._policy is None:
            raise PolicyUnavailable(f"The model is still loading. {CARRY_ON}")
        with self._turn:
            try:
                yield self._policy
            except Exception as error:
                log_failure("The policy", error)
                raise PolicyUnavailable(f"The model failed on this text. {CARRY_ON}") from None

    def _load_once(self) -> None:
        try:
            self._policy = self._policy or self._load()
            self.state, self.failure = "ready", ""
        except Refused as error:
            self.failure, self.state = str(error), "failed"
            logging.getLogger("stagewise").error("%s", error)

    def _work(self) -> None:
        while True:
            job = self._jobs.get()
            try:
                job()
            except Exception as error:
                log_failure("A background job", error)
            finally:
                self._jobs.task_done()
