"""Gradient ascent on a sentence's token states."""

from collections.abc import Callable

import torch
from torch import Tensor

_JITTER = 0.3


def ascend(
    states: Tensor, value_of: Callable[[Tensor], Tensor], steps: int, step_size: float, seed: int
) -> list[tuple[Tensor, float]]:
    """The iterates a <- a + eta * grad log Q(a), from step 0, each with its latent Q.

    eta is set at each step so that the token with the largest gradient moves `step_size` mean
    token norms. Seeded noise on the direction makes another seed find other wordings.
    """
    generator = torch.Generator().manual_seed(seed % 2**63)
    reach = step_size * states.norm(dim=1).mean()
    iterates = []
    for _ in range(steps + 1):
        moving = states.clone().requires_grad_()
        with torch.enable_grad():
            value = value_of(moving)
            (gradient,) = torch.autograd.grad(value.log(), moving)
        iterates.append((states, value.item()))
        noise = torch.randn(gradient.shape, generator=generator) * gradient.std(1, keepdim=True)
        direction = gradient + _JITTER * noise
        states = states + reach * direction / direction.norm(dim=1).max().clamp(1e-30)
    return iterates
