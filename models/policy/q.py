"""Q_t(H_t, a): the expected outcome of sending `a` now and following the policy afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from models.policy import token_head
from models.policy.backbones import pad_states
from models.policy.labels import CONTEXT_TAGS
from models.policy.measures import Meaning

SIGNALS = 8
"""Entries that lead a sentence's features; the token head's pooled vector follows them."""
SENTENCE_WIDTH = SIGNALS + token_head.WIDTH
STATE_WIDTH = len(CONTEXT_TAGS) + 2 * Meaning.WIDTH
_HIDDEN = 32


@dataclass(frozen=True)
class EncodedStage:
    """state: (STATE_WIDTH,), the context and draft. action: (sentences, SENTENCE_WIDTH)."""

    state: Tensor
    action: Tensor


@dataclass(frozen=True)
class Decision:
    """The stages so far, the last being the one to value, and the planned number of stages."""

    stages: tuple[EncodedStage, ...]
    planned: int | None


@dataclass(frozen=True)
class Batch:
    """Decisions at the same stage number, padded to one tensor each."""

    states: Tensor
    actions: Tensor
    mask: Tensor
    position: Tensor


def collate(decisions: Sequence[Decision]) -> Batch:
    stages = [stage for decision in decisions for stage in decision.stages]
    shape = (len(decisions), len(decisions[0].stages))
    actions, mask = pad_states([stage.action for stage in stages])
    return Batch(
        torch.stack([stage.state for stage in stages]).unflatten(0, shape),
        actions.unflatten(0, shape),
        mask.unflatten(0, shape),
        torch.tensor([position(shape[1], decision.planned) for decision in decisions]),
    )


def position(stage: int, planned: int | None) -> list[float]:
    """Shares of the plan that are past, present and to come, so that any length is in range."""
    total = max(stage, planned or 0)
    return [(stage - 1) / total, 1 / total, (total - stage) / total, float(planned is None)]


def _mlp(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, outputs))


class QFunction(nn.Module):
    """Q = floor(H) + reach(H) * quality(H, a), where quality = prod_s sigmoid(g(H, s)).

    The product over sentences lets one poor sentence sink a long message, and makes Q rise
    whenever one sentence improves with the rest fixed.
    """

    def __init__(self) -> None:
        super().__init__()
        self.meanings = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * Meaning.WIDTH, 8))
        self.wording = nn.Sequential(nn.Dropout(0.3), nn.Linear(token_head.WIDTH, 4))
        state, sentence = len(CONTEXT_TAGS) + 8, SIGNALS + 4
        self.direct = nn.Linear(SIGNALS, 1)
        self.merit = _mlp(sentence + state + _HIDDEN, 1)
        self.memory = nn.GRUCell(state + sentence + 1, _HIDDEN)
        self.bounds = _mlp(state + _HIDDEN + 5, 3)

    @classmethod
    def of_soundness(cls) -> Self:
        """A Q that has learned nothing: the outcome is the stages' mean chance of being sound."""
        q = cls().eval().requires_grad_(False)
        for weight in q.parameters():
            weight.zero_()
        q.direct.weight[0, SIGNALS - 1] = 1
        return q

    def forward(self, batch: Batch) -> Tensor:
        """Q for each decision, in 0-1."""
        floor, reach, quality = self.parts(batch)
        return floor + reach * quality

    def parts(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Each decision's floor, reach and quality."""
        tags, meanings = batch.states.tensor_split([len(CONTEXT_TAGS)], dim=-1)
        states = torch.cat([tags, self.meanings(meanings)], dim=-1)
        signals, wording = batch.actions.tensor_split([SIGNALS], dim=-1)
        sentences = torch.cat([signals, self.wording(wording) / 4], dim=-1)

        rows, count = batch.mask.shape[:2]
        memory, earned = torch.zeros(rows, _HIDDEN), torch.zeros(rows)
        for t in range(count):
            history, mask = torch.cat([states[:, t], memory], dim=1), batch.mask[:, t]
            beside = history[:, None].expand(-1, mask.shape[1], -1)
            merit = 4 * self.direct(signals[:, t]) + self.merit(
                torch.cat([sentences[:, t], beside], 2)
            )
            quality = (logsigmoid(merit[..., 0]) * mask).sum(1).exp() * mask.any(1)
            if t < count - 1:
                sent = (sentences[:, t] * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(
                    1
                )
                memory = self.memory(torch.cat([states[:, t], sent, quality[:, None]], 1), memory)
                earned = earned + quality

        # Start from "the outcome is the mean quality of the stages" and learn the departures.
        past, now, future, _ = batch.position.unbind(1)
        earned = earned * now
        shares = torch.stack([earned + future / 2, now, past - earned + future / 2], dim=1)
        learned = self.bounds(torch.cat([history, batch.position, earned[:, None]], dim=1))
        floor, reach, _ = ((shares.clamp(0) + 0.005).log() + learned).softmax(1).unbind(1)
        return floor, reach, quality
