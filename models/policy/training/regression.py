"""Fit the outcome layer for one group of stages: a Bayesian logistic regression.

Each term is a product of principal components of one part of the history and of the action. Its
prior variance is estimated from the data (MacKay, 1992), so a term with no signal drops out, and
few sessions leave Q near where it started.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from models.policy.outcomes import ACTION_WIDTH, ADVICE, BLOCKS, HISTORY_WIDTH, NETWORK

COMPONENTS = 32
"""Kept of each part, for its own effect."""
_LEADING, _CROSSED = 2, (5, 14)
"""Kept of the history for a coarse effect on advice, and the range for a finer one."""
_ROUNDS, _FEW_ROWS = 14, 30
_SCEPTICISM = 0.6
"""The degrees of freedom that a term must earn before it counts."""
_DROPPED = 400.0
_LEAST_TRUST = 0.1
"""The least weight of the network's Q, so that few outcomes cannot make poor advice look better."""


@dataclass(frozen=True)
class Rows:
    histories: Tensor
    actions: Tensor
    targets: Tensor
    weights: Tensor
    folds: Tensor


@dataclass(frozen=True)
class Fitted:
    """M from all the rows, and from all but each fold."""

    whole: Tensor
    without: list[Tensor]


@dataclass(frozen=True)
class _Term:
    """The features (h' history) x (a' action)."""

    history: Tensor
    action: Tensor

    def features(self, rows: Rows) -> Tensor:
        left, right = rows.histories @ self.history, rows.actions @ self.action
        return (left[:, :, None] * right[:, None]).flatten(1)

    def matrix(self, weights: Tensor) -> Tensor:
        return self.history @ weights.view(self.history.shape[1], -1) @ self.action.T


def untrained(spread: float, mean: float = 0.5) -> Tensor:
    """The M that follows the network's Q, for outcomes of this mean. A fair coin's spread is 1."""
    matrix = torch.zeros(HISTORY_WIDTH, ACTION_WIDTH)
    matrix[-1, NETWORK] = spread
    matrix[-1, -1] = torch.tensor(mean).logit(0.02) - spread  # most logged messages are sound
    return matrix


def dispersion_of(targets: Tensor) -> float:
    """Their variance, as a share of that of a yes or no with the same mean."""
    mean = targets.mean().clamp(0.02, 0.98)
    return max(float(targets.var(correction=0) / (mean * (1 - mean))), 1e-4)


def components(vectors: Tensor, part: slice, count: int = COMPONENTS) -> Tensor:
    """Maps a vector that ends in 1 to the part's centred components, of total variance 1."""
    mean = vectors[:, part].mean(0)
    centred = vectors[:, part] - mean
    variances, axes = torch.linalg.eigh((centred.T @ centred / len(vectors)).double())
    count = min(count, int((variances > 1e-6).sum()))
    axes = (axes.flip(1)[:, :count] / variances.flip(0)[:count].sum().sqrt()).float()
    basis = torch.zeros(vectors.shape[1], count)
    basis[part], basis[-1] = axes, -mean @ axes
    return basis


def fit_layer(
    rows: Rows,
    start: Tensor,
    parts: Collection[str],
    folds: int = 0,
    usual_dispersion: float = 1.0,
    on_loss: Callable[[int, int, float], None] = lambda *_: None,
    monotone: bool = True,
) -> Fitted:
    """Fit the change from `start`, reading only these `parts` of the history.

    If `monotone`, the result rises with the network's Q whatever the rows say.
    """
    terms = _terms(rows, parts)
    blocks = [term.features(rows) for term in terms]
    x, sizes = torch.cat(blocks, 1), [block.shape[1] for block in blocks]
    owner = torch.arange(len(terms)).repeat_interleave(torch.tensor(sizes))
    offset = ((rows.histories @ start) * rows.actions).sum(1)

    own = len(rows.targets) / (len(rows.targets) + _FEW_ROWS)
    dispersion = own * dispersion_of(rows.targets) + (1 - own) * usual_dispersion
    weights = rows.weights / dispersion
    scale = min(dispersion, 1.0)
    floor = _LEAST_TRUST * scale**0.5 - float(start[-1, NETWORK]) if monotone else -torch.inf
    precision = torch.tensor([0.1, 2 / scale, *[1 / scale] * (len(terms) - 2)]).double()

    def newton(w: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """One step, and each weight's posterior variance."""
        live = (precision * scale < _DROPPED)[owner]
        used, prior = x[:, live], precision[owner][live]
        p = (offset + used @ w[live].float()).sigmoid()
        curvature = (used.T * (weights * (p * (1 - p)).clamp(min=0.02))) @ used
        covariance = torch.linalg.cholesky(curvature.double() + prior.diag()).cholesky_inverse()
        gradient = (used.T @ (weights * (rows.targets - p))).double() - prior * w[live]
        step = covariance @ gradient
        moved = w[live] + step / (used @ step.float()).square().mean().sqrt().div(1.5).clamp(min=1)
        moved += covariance[1] / covariance[1, 1] * (floor - moved[1]).clamp(min=0)
        empty = torch.zeros_like(w)
        return empty.masked_scatter(live, moved), empty.masked_scatter(live, covariance.diag())

    def total(values: Tensor) -> Tensor:
        return torch.zeros_like(precision).index_add(0, owner, values)

    w = torch.zeros(len(owner), dtype=torch.float64)
    for done in range(1, _ROUNDS + 1):
        w, variance = newton(w, weights)
        if 1 < done < _ROUNDS - 1:
            earned = total(1 - precision[owner] * variance)
            precision[2:] = ((earned + _SCEPTICISM) / total(w.square()).clamp(min=1e-12))[2:]
        loss = binary_cross_entropy_with_logits(offset + x @ w.float(), rows.targets, rows.weights)
        on_loss(done, _ROUNDS, float(loss))

    def matrix(w: Tensor) -> Tensor:
        pieces = zip(terms, w.float().split(sizes), strict=True)
        return sum((term.matrix(piece) for term, piece in pieces if piece.any()), start)

    others = [newton(w, weights * (rows.folds != fold))[0] for fold in range(folds)]
    return Fitted(matrix(w), [*map(matrix, others)])


def _terms(rows: Rows, parts: Collection[str]) -> list[_Term]:
    """The level comes first, and the weight of the network's Q second."""
    always, plain = _unit(HISTORY_WIDTH, -1), _unit(ACTION_WIDTH, -1)
    advice = components(rows.actions, ADVICE)
    terms = [_Term(always, plain), _Term(always, _unit(ACTION_WIDTH, NETWORK))]
    terms.append(_Term(always, advice))
    crossed = min(max(round(len(rows.targets) ** 0.5 / 9), _CROSSED[0]), _CROSSED[1])
    for name in parts:
        basis = components(rows.histories, BLOCKS[name])
        terms.append(_Term(basis, plain))
        if name != "draft":
            terms += [_Term(basis[:, :kept], advice[:, :crossed]) for kept in (_LEADING, crossed)]
    return [term for term in terms if term.history.shape[1] and term.action.shape[1]]


def _unit(width: int, place: int) -> Tensor:
    column = torch.zeros(width, 1)
    column[place] = 1
    return column
