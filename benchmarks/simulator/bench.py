"""A world with its texts encoded once, so that only the outcome layer is fitted again."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import torch
from torch import Tensor

from benchmarks.simulator.world import World
from models.policy.logs import LoggedSession, held_out
from models.policy.policy import Policy
from models.policy.suggestion import Request
from models.policy.training.regime import Course, learn
from models.policy.training.regression import Rows, fit_layer
from models.policy.training.retrain import (
    MOST_CHECKED,
    blank,
    chooser,
    history_parts,
    outcome_spread,
    ready_to_learn,
)
from models.policy.training.steps import Step, Stepper
from models.policy.training.value import Valuation, value

PATIENTS = 600
"""Fresh ones, on whom a policy's true value is measured."""


class Bench:
    def __init__(self, world: World, starter: Policy) -> None:
        self.world, sample = world, world.sessions(1000, seed=-1)
        self._policy = ready_to_learn(starter, sample)
        self._start, self._parts = blank(outcome_spread(sample)), history_parts(sample)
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
        return learn(_training(courses), self._start, self._parts, Step.recommended, seed)

    def greedy(self, courses: Sequence[Course], seed: int) -> Tensor:
        """The same layer, but each stage is valued under the logged future."""
        return learn(_training(courses), self._start, self._parts, lambda s, _: s.final, seed)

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

    def estimated(self, courses: Sequence[Course], outcomes: Tensor, seed: int) -> Valuation:
        return value(_checked(courses), outcomes, Step.recommended, seed)

    def estimated_for_starter(self, courses: Sequence[Course], seed: int) -> Valuation:
        fitted = learn(_training(courses), self._start, self._parts, chooser(None), seed)
        return value(_checked(courses), fitted, chooser(None), seed)

    def _nearest_kind(self, index: int, text: str) -> str:
        """The editor's own repair counts as the sound kind that is closest in meaning."""
        script, history = self.world.stages[index], self._policy.history(Request(text))
        kinds = [kind for kind in script.advice if kind != script.poor]
        return max(
            kinds, key=lambda k: float(history.similarities([text], script.advice[k]).mean())
        )


def _training(courses: Sequence[Course]) -> list[Course]:
    return [course for course in courses if not held_out(course.patient)]


def _checked(courses: Sequence[Course]) -> list[Course]:
    return [course for course in courses if held_out(course.patient)][:MOST_CHECKED]
