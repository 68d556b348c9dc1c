"""A small transformer over the editor's token states: what Q sees of a sentence's wording."""

import torch
from torch import Tensor, nn

WIDTH = 128


class TokenHead(nn.Module):
    """Pools token states into a vector. Its first entry is a soundness logit."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(768), nn.Linear(768, WIDTH))
        layer = nn.TransformerEncoderLayer(
            WIDTH, 4, 2 * WIDTH, 0.1, batch_first=True, norm_first=True
        )
        self.layers = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
        self.norm = nn.LayerNorm(WIDTH)
        self.sound = nn.Linear(WIDTH, 1)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """(rows, tokens, 768) to (rows, 1 + WIDTH)."""
        mixed = self.layers(self.project(states), src_key_padding_mask=~mask)
        pooled = self.norm((mixed * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        return torch.cat([self.sound(pooled), pooled], dim=1)
