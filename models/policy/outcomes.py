"""What a retrained policy has learned from a site's outcomes: a last layer on Q.

    logit Q_t(H, a) = h(H)' M_g (advice(a), z, 1)

`advice` is the mean profile of the message's advice, z is the network's Q stretched to -2..2, and
g is the group of stages. It is linear in the advice, so one product values any number of edits.
"""

import math
from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor

from models.policy.encoders import PROFILE_WIDTH
from models.policy.history import History, sentences_of
from models.policy.labels import CONTEXT_TAGS
from models.policy.q import QFunction, collate, position
from models.text.phq9 import phq9_total

GROUPS = 3
"""The first stage, the second, and all later ones."""

_WIDTHS = dict.fromkeys(("context", "draft", "earlier_contexts", "last_advice"), PROFILE_WIDTH)
_WIDTHS["numbers"] = len(CONTEXT_TAGS) + 9
BLOCKS = {
    name: slice(end - width, end)
    for (name, width), end in zip(_WIDTHS.items(), accumulate(_WIDTHS.values()), strict=True)
}
"""The parts of h(H). A constant 1 follows them."""
HISTORY_WIDTH = sum(_WIDTHS.values()) + 1
ADVICE, NETWORK = slice(0, PROFILE_WIDTH), PROFILE_WIDTH
ACTION_WIDTH = PROFILE_WIDTH + 2


def group_after(stages: int) -> int:
    """The group of the stage that follows this many."""
    return min(stages, GROUPS - 1)


def group_of(history: History) -> int:
    return group_after(len(history.request.history))


def history_vector(history: History) -> Tensor:
    request, stage = history.request, len(history.request.history) + 1
    contexts = [earlier.context for earlier in request.history]
    profiles = [
        history.profile(sentences_of(request.context)),
        history.advice(request.draft or request.text),
        history.profile([text for context in contexts for text in sentences_of(context)]),
        history.advice(request.history[-1].final if request.history else ""),
    ]
    totals = [total for total in map(phq9_total, [*contexts, request.context]) if total is not None]
    scored = [1, (totals[0] - 13) / 6, (totals[-1] - 13) / 6] if totals else [0, 0, 0]
    left = max((request.stages or 0) - stage, 0)
    numbers = [*position(stage, request.stages), math.log(stage), float(left > 0), *scored, 1]
    return torch.cat([*profiles, history.tags, torch.tensor(numbers)])


def slope_at(outcomes: Tensor | None, history: History) -> Tensor | None:
    """h(H)' M_g: all that the layer has to say at this history."""
    return None if outcomes is None else history_vector(history) @ outcomes[group_of(history)]


class Values:
    """Q of whole messages at one history, each split and encoded afresh, and only once."""

    def __init__(self, history: History, q: QFunction) -> None:
        self._history, self._q = history, q
        self._network: dict[str, float] = {}
        self._actions: dict[str, Tensor] = {}

    def __call__(self, messages: Sequence[str], slope: Tensor | None) -> list[float]:
        self._encode(messages)
        if slope is None:
            return [self._network[message] for message in messages]
        return [float((self.action(message) @ slope).sigmoid()) for message in messages]

    def latent(self, message: str, network: float, slope: Tensor | None) -> float:
        """Q if moved token states made the network give the message this value."""
        if slope is None:
            return network
        return float((_action(self.action(message)[ADVICE], network) @ slope).sigmoid())

    def action(self, message: str) -> Tensor:
        if message not in self._actions:
            self._encode([message])
            self._actions[message] = _action(self._history.advice(message), self._network[message])
        return self._actions[message]

    def _encode(self, messages: Sequence[str]) -> None:
        history = self._history
        if new := [message for message in dict.fromkeys(messages) if message not in self._network]:
            if len(new) > 1:
                history.read([sentence for message in new for sentence in sentences_of(message)])
            with torch.no_grad():
                values = self._q(collate([history.decision(history.action(text)) for text in new]))
            self._network.update(zip(new, values.tolist(), strict=True))


def _action(advice: Tensor, network: float) -> Tensor:
    return torch.cat([advice, torch.tensor([4 * network - 2, 1])])
