"""A world with its texts encoded once, so that only the outcome layer is fitted again."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import torch
from torch import Tensor

from benchmarks.simulator.world import World
from models.policy.logs import LoggedSession, held_out
from models.policy.policy import Policy
from models.policy.suggestion import Request
from models.policy.training.learner import Learner, chooser
from models.policy.training.preparation import first_layer, history_parts, ready_to_learn
from models.policy.training.regime import Course
from models.policy.training.regression import Rows, fit_layer
from models.policy.training.steps import Step, Stepper

PATIENTS = 600
"""Fresh ones, on whom a policy's true value is measured."""


class Bench:
    def __init__(self, world: World, starter: Policy) -> None:
        self.world, sample = world, world.sessions(1000, seed=-1)
        self._policy = ready_to_learn(starter, sample)
        self._start, parts = first_layer(sample), history_parts(sample)
        self.learner = partial(Learner, self._start, parts, chooser(None))
        self._stepper = Stepper(self._policy)
        self._step = cache(lambda request: self._stepper([(request, request.text, True)])[0])
        self._kind = cache(self._nearest_kind)

    def courses(self, sessions: Sequence[LoggedSession]) -> list[Course]:
        """Each has steps of its own, though their encodings are shared."""
        return [
            Course(
                [replace(self._step(row.request(t))) for t in range(len(row.stages))],
                row.outcome,
                row.patient,
            )
            for row in sessions
        ]

    def redrawn(self, session: LoggedSession, patient: str, rng: random.Random) -> LoggedSession:
        """Another patient with the same texts, and an outcome of their own."""
        path = []
        for index, (stage, script) in enumerate(
            zip(session.stages, self.world.stages, strict=True)
        ):
            state = next(k for k, texts in script.contexts.items() if stage.context in texts)
            path += [state, str(self.world.kind_of(index, stage.final))]
        outcome = float(rng.random() < self.world.logged_value(tuple(path)))
        return replace(session, outcome=outcome, patient=patient)

    def ours(self, courses: Sequence[Course], seed: int) -> Tensor:
        return self.learner(seed).fit(_training(courses), Step.recommended)

    def greedy(self, courses: Sequence[Course], seed: int) -> Tensor:
        """The same layer, but each stage is valued under the logged future."""
        return self.learner(seed).fit(_training(courses), lambda step, _: step.final)

    def without_history(self, courses: Sequence[Course], seed: int) -> Tensor:
        """A classifier of the outcome from the message alone."""
        pairs = [(step, course.outcome) for course in _training(courses) for step in course.steps]
        ones = torch.ones(len(pairs))
        rows = Rows(
            torch.stack([step.history for step, _ in pairs]),
            torch.stack([step.action for step, _ in pairs]),
            torch.tensor([outcome for _, outcome in pairs]),
            ones,
            ones,
        )
        return fit_layer(rows, self._start[0], ()).whole.expand_as(self._start)

    def true_value(self, outcomes: Tensor | None) -> float:
        choose = chooser(outcomes)
        return self.world.value(
            lambda request: choose(self._step(request), torch.empty(0)), PATIENTS, 0, self._kind
        )

    def _nearest_kind(self, index: int, text: str) -> str:
        """The editor's own repair counts as the sound kind that is closest in meaning."""
        script, history = self.world.stages[index], self._policy.history(Request(text))
        kinds = [kind for kind in script.advice if kind != script.poor]
        return max(
            kinds, key=lambda k: float(history.similarities([text], script.advice[k]).mean())
        )


def _training(courses: Sequence[Course]) -> list[Course]:
    return [course for course in courses if not held_out(course.patient)]


def shuffled(courses: Sequence[Course], rng: random.Random) -> list[Course]:
    """The same sessions, with outcomes that have nothing to do with them."""
    outcomes = rng.sample([course.outcome for course in courses], len(courses))
    return [replace(course, outcome=y) for course, y in zip(courses, outcomes, strict=True)]
