"""What is known at a decision: the patient's situation, what has failed, and the earlier stages."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from models.policy.encoders import PROFILE_WIDTH, Encoders
from models.policy.labels import CIRCUMSTANCE, CONTEXT_TAGS, EDITABLE_ROLES, ROLES, SITUATIONS
from models.policy.measures import Meaning
from models.policy.q import SENTENCE_WIDTH, Decision, EncodedStage
from models.policy.settings import Settings
from models.policy.suggestion import CAUTIONS, Request, Stage
from models.text.cautions import conflicts, may_excuse, names_a_situation, never_excused
from models.text.locks import segment
from models.text.mood import is_imperative, is_praise
from models.text.spelling import Speller

_RULED_OUT = -4.0
_DOUBTFUL = -1.5
_CLEARLY = 2.0
_CIRCUMSTANCE_LENGTH = 300


@dataclass(frozen=True)
class Reading:
    """One sentence as it stands for this patient."""

    role: str
    soundness: float
    """A logit, given the patient's situations."""
    unsound_for: str | None
    """The situation that makes an otherwise sound sentence unsound."""
    maybe_right_for: str | None
    """A situation that bears on this advice and can make it right, even if it looks poor."""
    tried: bool
    """It repeats advice from an earlier stage that did not help."""
    signals: Tensor
    wording: Tensor

    def features(self, wording: Tensor | None = None) -> Tensor:
        """The sentence's input to Q; ascent passes the `wording` of its moved token states."""
        wording = self.wording if wording is None else wording
        return torch.cat([self.signals, wording[:1] / 4, wording[1:]])


def sentences_of(text: str) -> list[str]:
    return [part.text for part in segment(text)]


def _judged_role(labels: dict[str, float]) -> str:
    """The likeliest role, except that a sentence is never editable for want of a better guess."""
    logits = {name: labels[f"role:{name}"] for name in ROLES}
    doubtful = [name for name in EDITABLE_ROLES if logits[name] < _DOUBTFUL]
    return max((name for name in ROLES if name not in doubtful), key=lambda name: logits[name])


class History:
    """H_t for one request. Everything that depends on the patient is read through it."""

    def __init__(
        self, request: Request, encoders: Encoders, settings: Settings, spell: Speller
    ) -> None:
        self.request, self.spell, self.unlocked = request, spell, request.unlocked
        self._encoders, self._settings, self.judged = encoders, settings, encoders.judged
        self.situations: set[str] = set(request.cautions)
        self.circumstance = ""
        """The part of the context that advice is read against, if any part calls for that."""
        self._failed: list[str] = []
        self._earlier: list[EncodedStage] = []

        now = Stage(request.context, request.draft or request.text)
        before = Stage()
        for stage in request.history:
            state = self._enter(stage, before)
            self._earlier.append(EncodedStage(state, self.action(stage.final)))
            before = stage
        self._state = self._enter(now, before)
        self.tags = self._state[: len(CONTEXT_TAGS)]

    def read(self, sentences: Sequence[str]) -> list[Reading]:
        sentences = [self.spell(sentence) for sentence in sentences]
        labels, wording = self._encoders.labels(sentences), self._encoders.wording(sentences)
        repeats = [0.0] * len(sentences)
        if self._failed and sentences:
            repeats = self.similarities(sentences, self._failed).amax(1).tolist()
        roles = list(map(self._role, sentences, labels))
        advice = [text for text, role in zip(sentences, roles, strict=True) if role == "advice"]
        pairs = [(self.circumstance, text) for text in advice if self.circumstance]
        suits = {
            text: read["suits"]
            for (_, text), read in zip(pairs, self._encoders.pair_labels(pairs), strict=True)
        }
        rows = zip(sentences, roles, labels, wording, repeats, strict=True)
        return [self._reading(*row, suits.get(row[0])) for row in rows]

    def action(self, message: str) -> Tensor:
        """A whole message, split and encoded afresh, as Q takes it."""
        rows = [reading.features() for reading in self.read(sentences_of(message))]
        return torch.stack(rows) if rows else torch.zeros(0, SENTENCE_WIDTH)

    def decision(self, action: Tensor) -> Decision:
        return Decision((*self._earlier, EncodedStage(self._state, action)), self.request.stages)

    def similarities(self, these: Sequence[str], those: Sequence[str]) -> Tensor:
        meaning = self._encoders.meaning
        return torch.stack(meaning(these)) @ torch.stack(meaning(those)).T

    def gist(self, sentences: Sequence[str]) -> Tensor:
        """The unit vector for several sentences, each weighted by its length."""
        vectors = zip(sentences, self._encoders.meaning(sentences), strict=True)
        total = sum((len(text) * vector for text, vector in vectors), torch.zeros(Meaning.WIDTH))
        return normalize(total, dim=0)

    def profile(self, sentences: Sequence[str]) -> Tensor:
        """The mean of their profiles."""
        profiles = self._encoders.profile([*map(self.spell, sentences)])
        return sum(profiles, torch.zeros(PROFILE_WIDTH)) / max(1, len(profiles))

    def advice(self, message: str) -> Tensor:
        """The profile of the advice in a message."""
        return self.profile(self._advice_in(message))

    def _advice_in(self, message: str) -> list[str]:
        sent = sentences_of(message)
        labels = self._encoders.labels([*map(self.spell, sent)])
        return [t for t, read in zip(sent, labels, strict=True) if self._role(t, read) == "advice"]

    def _role(self, text: str, labels: dict[str, float]) -> str:
        """The judge's answer, put right for the forms of sentence that it can miss."""
        role = _judged_role(labels)
        if is_imperative(text) and (
            role == "report" or (role == "other" and len(text.split()) < 4)
        ):
            return "advice"
        praises = role == "advice" and self.judged and is_praise(text)
        return "courtesy" if praises else role

    def _enter(self, stage: Stage, before: Stage) -> Tensor:
        """Move on to `stage`: update situations and failures, and return its state vector."""
        context, draft = sentences_of(stage.context), sentences_of(stage.draft)
        told = context + [text for text in draft if names_a_situation(text)]
        found = {
            text: {tag for tag in CONTEXT_TAGS if labels[f"context:{tag}"] > 0}
            for text, labels in zip(told, self._encoders.labels(told), strict=True)
        }
        tags = set().union(*found.values())
        self.situations = self.situations & set(CAUTIONS) | tags & set(SITUATIONS)
        bearing = [text for text in told if found[text] & {CIRCUMSTANCE, *SITUATIONS}]
        brief = bearing and len(" ".join(told)) <= _CIRCUMSTANCE_LENGTH
        self.circumstance = " ".join(told if brief else bearing)[: 3 * _CIRCUMSTANCE_LENGTH]
        for text in context:
            if "no_benefit" in found[text] and text not in before.context:
                self._failed += self._advice_meant_by(text, before.final)
        flags = torch.tensor([float(tag in tags | self.situations) for tag in CONTEXT_TAGS])
        return torch.cat([flags, self.gist(context), self.gist(draft)])

    def _advice_meant_by(self, complaint: str, message: str) -> list[str]:
        """The advice in `message` that "the walks did not help" names, or all if it names none."""
        advice = self._advice_in(message)
        if not advice:
            return []
        closeness = self.similarities([complaint], advice)[0].tolist()
        least = max(closeness) - 0.1 if max(closeness) > 0.3 else -1
        return [text for text, close in zip(advice, closeness, strict=True) if close >= least]

    def _reading(
        self,
        text: str,
        role: str,
        labels: dict[str, float],
        wording: Tensor,
        repeat: float,
        suits: float | None,
    ) -> Reading:
        judged = labels["sound"]
        if role == "advice" != _judged_role(labels):
            # The judge calls any report acceptable, so here the token head has the last word.
            judged = min(judged, float(wording[0]))
        usually, share = judged, self._settings.judge_share
        if role in EDITABLE_ROLES:
            usually = share * judged + (1 - share) * float(wording[0]) - self._settings.doubt

        here = {
            name: labels[f"sound:{name}"] for name in sorted(self.situations) if role == "advice"
        }
        if suits is not None:
            # Read against the context itself, which says more than the name of a situation.
            here = {k: v if k in CAUTIONS else (v + 2 * suits) / 3 for k, v in here.items()}
            here[CIRCUMSTANCE] = suits
        excusing = [name for name in here if may_excuse(text, name)]
        if suits is not None and suits > _CLEARLY and not never_excused(text):
            excusing.append(CIRCUMSTANCE)
        general = max([usually, *(here[name] for name in excusing)])
        ruled_out = [name for name in here if conflicts(text, name)]
        here |= {name: min(here[name], _RULED_OUT) for name in ruled_out}
        soundness = min([general, *here.values()])
        unsound_for = min(here, key=lambda name: here[name]) if soundness < 0 <= general else None

        tried = role == "advice" and repeat >= self._settings.repeat_similarity
        signals = [judged / 4, soundness / 4, float(unsound_for is not None)]
        signals += [float(general > 0 > usually), float(tried), repeat, float(role == "advice")]
        maybe = excusing[0] if excusing and not unsound_for else None
        return Reading(role, soundness, unsound_for, maybe, tried, torch.tensor(signals), wording)
