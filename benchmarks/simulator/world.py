"""Two-stage text sessions with a yes/no outcome, whose truth is known. Loads no torch.

A session is a path of four steps: severity, first advice, response, second advice. A world's JSON
file words each step, and holds two tables keyed by the path so far, joined with spaces: `chances`
of the next step in the logs, and `outcomes`, the probability of success after each second advice.

Severe patients fare worse and get more intensive advice, which therefore looks worst of the sound
kinds. The best first advice pays off only with a second that clinicians seldom choose after it.

The texts are model-written and the numbers invented; neither is clinical evidence.
Tune on `development`, and keep `test` unread for the final figures.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Self

from models.policy.logs import LoggedSession
from models.policy.suggestion import Request, Stage

NAMES = ("development", "test")
PLANNED = 2

Steps = tuple[str, ...]
Choose = Callable[[Request], str]
"""Returns the text that is sent."""
Classify = Callable[[int, str], str]
"""Told the stage's index and a text that is none of its wordings; returns a kind of advice."""


@dataclass(frozen=True)
class Script:
    """One stage's wordings, by the patient's state and by kind of advice."""

    contexts: dict[str, list[str]]
    advice: dict[str, list[str]]
    intensive: str
    poor: str


@dataclass(frozen=True)
class World:
    name: str
    stages: tuple[Script, ...]
    chances: dict[str, dict[str, float]]
    outcomes: dict[str, dict[str, float]]

    @classmethod
    def load(cls, name: str) -> Self:
        if name not in NAMES:
            raise ValueError(f"Unknown world. The worlds are: {', '.join(NAMES)}.")
        data = json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())
        stages = tuple(Script(**stage) for stage in data["stages"])
        return cls(name, stages, data["chances"], data["outcomes"])

    def wordings(self, stage_index: int) -> dict[str, list[str]]:
        return {kind: list(texts) for kind, texts in self.stages[stage_index].advice.items()}

    def kind_of(self, stage_index: int, text: str) -> str | None:
        advice = self.stages[stage_index].advice
        return next((kind for kind, texts in advice.items() if text in texts), None)

    def sessions(self, count: int, seed: int) -> list[LoggedSession]:
        """Logs in which every draft was sent as it stood, each to a different patient."""
        random = Random(f"{self.name} logs {seed}")
        sessions = []
        for number in range(count):
            stages, chance = self._roll_out(random, lambda request: request.text, None)
            outcome = float(random.random() < chance)
            patient = f"{self.name}-{seed}-{number}"
            sessions.append(LoggedSession(stages, outcome, PLANNED, patient=patient))
        return sessions

    def value(
        self, choose: Choose, patients: int, seed: int, classify: Classify | None = None
    ) -> float:
        """The mean true chance of success when `choose` decides what is sent.

        A seed gives every policy the same patients, drawn apart from that seed's `sessions`.
        """
        random = Random(f"{self.name} value {seed}")
        return fmean(self._roll_out(random, choose, classify)[1] for _ in range(patients))

    def logged_value(self, path: Steps = ()) -> float:
        """Exact, as are the next two. With a `path`, the value from there on."""
        return self._expect(path, None)

    def optimal_value(self, path: Steps = ()) -> float:
        return self._expect(path, self.optimal_value)

    def greedy_value(self, path: Steps = ()) -> float:
        """Each stage takes the advice that does best under the logged future."""
        return self._expect(path, self.logged_value)

    def _expect(self, path: Steps, score: Callable[[Steps], float] | None) -> float:
        """Advice maximises `score`, or is as logged if there is none."""
        if len(path) == 2 * PLANNED:
            return self.outcomes[" ".join(path[:-1])][path[-1]]
        onward = {(*path, step): chance for step, chance in self.chances[" ".join(path)].items()}
        if score and len(path) % 2:
            return self._expect(max(onward, key=score), score)
        return sum(chance * self._expect(longer, score) for longer, chance in onward.items())

    def _roll_out(
        self, random: Random, choose: Choose, classify: Classify | None
    ) -> tuple[tuple[Stage, ...], float]:
        path: Steps = ()
        stages: tuple[Stage, ...] = ()
        for index, script in enumerate(self.stages):
            state, context = self._draw(random, path, script.contexts)
            _, draft = self._draw(random, (*path, state), script.advice)
            final = choose(Request(draft, context, stages, PLANNED))
            kind = self.kind_of(index, final) or (classify(index, final) if classify else None)
            if kind is None or kind not in script.advice:
                raise ValueError(
                    f"{final!r} is no wording of stage {index + 1}, so `classify` must return "
                    f"one of: {', '.join(script.advice)}."
                )
            path += (state, kind)
            stages += (Stage(context, draft, final),)
        return stages, self.logged_value(path)

    def _draw(self, random: Random, path: Steps, texts: dict[str, list[str]]) -> tuple[str, str]:
        """Uses two random numbers whatever the path (`choice` would not), so runs stay in step."""
        chances = self.chances[" ".join(path)]
        (step,) = random.choices(list(chances), list(chances.values()))
        return step, random.choices(texts[step])[0]
