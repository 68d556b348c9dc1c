"""Beam search from T5 token states, with its own width for each set of states.

`generate` gives every row the same width and keeps finished rows in the batch. Here all rows
share one pass over the weights, which is what decoding costs, and finished rows leave.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import gelu, rms_norm, scaled_dot_product_attention

from models.policy.backbones import PackedLinear, pad_states

_START, _END, _UNKNOWN = 0, 1, 2
_LAST_WORD_PIECE = 32_000
_EXTRA_TOKENS = 22
_ALIKE = 0.5


@dataclass(frozen=True)
class Hypothesis:
    """Tokens decoded from the states numbered `group`, and their total log-probability."""

    group: int
    ids: tuple[int, ...]
    log_p: float


def _fuse(*layers: Any) -> PackedLinear:
    return PackedLinear(torch.cat([layer.weight for layer in layers]))


class _Block:
    """One decoder block, with the projections that share an input fused."""

    def __init__(self, block: Any) -> None:
        own, cross = block.layer[0].SelfAttention, block.layer[1].EncDecAttention
        feed = block.layer[2].DenseReluDense
        self.heads = own.n_heads
        self.norms = [layer.layer_norm.weight for layer in block.layer]
        self.qkv, self.own_out = _fuse(own.q, own.k, own.v), _fuse(own.o)
        self.cross_q, self.cross_out = _fuse(cross.q), _fuse(cross.o)
        self.cross_kv = _fuse(cross.k, cross.v)
        self.gate_up, self.down = _fuse(feed.wi_0, feed.wi_1), _fuse(feed.wo)

    def split(self, states: Tensor, parts: int) -> Tensor:
        """(rows, tokens, parts * width) as (rows, parts, heads, tokens, width / heads)."""
        return states.unflatten(-1, (parts, self.heads, -1)).permute(0, 2, 3, 1, 4)

    def step(
        self, x: Tensor, past: Tensor | None, bias: Tensor, memory: Tensor, visible: Tensor
    ) -> tuple[Tensor, Tensor]:
        qkv = self.split(self.qkv(_norm(x, self.norms[0])), 3)
        past = qkv[:, 1:] if past is None else torch.cat([past, qkv[:, 1:]], dim=3)
        x = x + self.own_out(_attend(qkv[:, 0], past, bias))
        query = self.split(self.cross_q(_norm(x, self.norms[1])), 1)[:, 0]
        x = x + self.cross_out(_attend(query, memory, visible))
        gate, up = self.gate_up(_norm(x, self.norms[2])).chunk(2, dim=-1)
        return x + self.down(gelu(gate, approximate="tanh") * up), past


def _norm(x: Tensor, weight: Tensor) -> Tensor:
    return rms_norm(x, weight.shape, weight, 1e-6)


def _attend(query: Tensor, keys_values: Tensor, mask: Tensor) -> Tensor:
    keys, values = keys_values.unbind(1)
    mixed = scaled_dot_product_attention(query, keys, values, attn_mask=mask, scale=1.0)
    return mixed.reshape(len(query), 1, -1)


class Decoder:
    """The decoder of a `T5ForConditionalGeneration`, repacked for inference."""

    def __init__(self, model: Any) -> None:
        decoder = model.decoder
        self._blocks = [_Block(block) for block in decoder.block]
        self._embed = decoder.embed_tokens
        self._final_norm = decoder.final_layer_norm.weight
        self._head = PackedLinear(model.lm_head.weight[:_LAST_WORD_PIECE])
        self._bias = decoder.block[0].layer[0].SelfAttention.compute_bias(1, 512, None, 511)

    @torch.inference_mode()
    def search(self, states: Sequence[Tensor], widths: Sequence[int]) -> list[Hypothesis]:
        """Up to `widths[i]` finished hypotheses from each `states[i]`, of shape (tokens, width)."""
        padded, visible = pad_states(states)
        memories = [block.split(block.cross_kv(padded), 2).contiguous() for block in self._blocks]
        room = list(widths)
        live = [Hypothesis(group, (_START,), 0.0) for group in range(len(states))]
        pasts: list[Any] = [None] * len(self._blocks)
        finished: list[Hypothesis] = []
        groups: list[int] = []
        while live:
            if groups != [row.group for row in live]:
                groups = [row.group for row in live]
                seen, mask = [memory[groups] for memory in memories], visible[groups, None, None]
            x = self._embed(torch.tensor([row.ids[-1:] for row in live]))
            bias = self._bias[..., -len(live[0].ids) :]
            for index, block in enumerate(self._blocks):
                x, pasts[index] = block.step(x, pasts[index], bias, seen[index], mask)
            log_p = self._head(_norm(x[:, 0], self._final_norm)).log_softmax(-1)
            log_p[:, [_START, _UNKNOWN]] = -torch.inf

            grown = _best_extensions(live, log_p, room, widths, finished)
            live, parents = [], []
            for parent, row in grown:
                if row.ids[-1] == _END:
                    finished.append(row)
                if row.ids[-1] == _END or len(row.ids) > len(states[row.group]) + _EXTRA_TOKENS:
                    room[row.group] -= 1
                else:
                    live.append(row)
                    parents.append(parent)
            pasts = [past[parents] for past in pasts]
        return sorted(finished, key=lambda row: (row.group, -row.log_p))


def _best_extensions(
    live: list[Hypothesis],
    log_p: Tensor,
    room: list[int],
    widths: Sequence[int],
    finished: list[Hypothesis],
) -> list[tuple[int, Hypothesis]]:
    """For each group, its `room` likeliest one-token extensions, each with its parent's row.

    Beams that open alike tend to be right or wrong together, so one opening cannot take them all.
    """
    top = log_p.topk(max(room))
    options = [
        (parent, Hypothesis(row.group, (*row.ids, token), row.log_p + score))
        for parent, row in enumerate(live)
        for score, token in zip(
            top.values[parent].tolist(), top.indices[parent].tolist(), strict=True
        )
    ]
    taken = [0] * len(room)
    alike = Counter((row.group, row.ids[1]) for row in finished)
    best = []
    for parent, row in sorted(options, key=lambda option: (option[1].group, -option[1].log_p)):
        opening = row.group, row.ids[1]
        if taken[row.group] < room[row.group] and alike[opening] < _ALIKE * widths[row.group]:
            taken[row.group] += 1
            alike[opening] += 1
            best.append((parent, row))
    return best
