"""The soundness model: a sentence's role, whether it is acceptable, and whether it repairs another.

It is a second encoder, apart from the editor's, so that ascent cannot move it.
"""

import torch
from torch import Tensor, nn
from transformers import DebertaV2Model

from models.pinned import JUDGE
from models.policy.backbones import load
from models.policy.labels import LABELS


class Judge(nn.Module):
    """DeBERTa with one logit for each of `LABELS`."""

    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = JUDGE.tokenizer()
        self.body = load(JUDGE, DebertaV2Model)
        self.head = nn.Linear(2 * self.body.config.hidden_size, len(LABELS))
        nn.init.zeros_(self.head.weight)
        self._positions = self.body.encoder.get_rel_embedding()

    def tokens(self, text: str, given: str | None = None) -> list[int]:
        parts = (text,) if given is None else (given, text)
        return list(self.tokenizer.encode(*parts).ids)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(ids, mask))
        return logits

    def features(self, ids: Tensor, mask: Tensor) -> Tensor:
        self._keep_positions_within(ids.shape[1])
        states = self.body(ids, attention_mask=mask.long()).last_hidden_state
        mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return torch.cat([states[:, 0], mean], dim=1) / 4

    def _keep_positions_within(self, length: int) -> None:
        """Every layer projects all 512 relative positions; a sentence needs only the nearest."""
        centre = len(self._positions) // 2
        reach = min(length, centre)
        nearest = self._positions[centre - reach : centre + reach]
        self.body.encoder.get_rel_embedding = lambda: nearest
        for layer in self.body.encoder.layer:
            layer.attention.self.pos_ebd_size = reach
