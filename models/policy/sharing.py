"""Policies that have a model in common hold one copy of it, and of what it has encoded."""

import hashlib
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from safetensors.torch import save

from models.policy.backbones import Weights

Model = TypeVar("Model")

_IN_USE: WeakValueDictionary[tuple[str, str], Any] = WeakValueDictionary()


def shared(kind: str, weights: Weights, build: Callable[[], Model]) -> Model:
    """The model of this kind with these weights. It is built unless some policy still holds it."""
    key = kind, hashlib.sha256(save(weights)).hexdigest()
    model: Model | None = _IN_USE.get(key)
    if model is None:
        model = _IN_USE[key] = build()
    return model
