"""The pretrained models a policy is built on: loading them, adapting them, running them fast."""

import ctypes
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import torch
import transformers
from torch import Tensor, nn

from models.pinned import Pinned

Result = TypeVar("Result")
Weights = dict[str, Tensor]

LORA_SCALE = 2


def load(pinned: Pinned, kind: Any) -> Any:
    """The model as an instance of the transformers class `kind`, frozen."""
    folder = pinned.folder()
    transformers.logging.set_verbosity_error()
    transformers.logging.set_tqdm_hook(_without_bar)
    model = kind.from_pretrained(folder, dtype=torch.float32).requires_grad_(False)
    # Packing replaces the matrices. Any other tensor would keep the whole file mapped.
    for module in model.modules():
        for weight in module.parameters(recurse=False):
            if weight.ndim == 1 or isinstance(module, nn.Embedding):
                weight.data = weight.data.clone()
    return model


def release_memory() -> None:
    """After loading or training a model, glibc keeps a gigabyte or two that it has no use for."""
    with suppress(OSError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)


def _without_bar(factory: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    return factory(*args, **{**kwargs, "disable": True})


def apply_adapter(model: nn.Module, adapter: dict[str, Tensor]) -> None:
    """Fold each LoRA pair into its layer, W += scale * B A, and load any other tensor as it is."""
    for name, tensor in adapter.items():
        if name.endswith(".lora_A.weight"):
            up = adapter[name.replace("lora_A", "lora_B")]
            weight = model.get_parameter(name.replace(".lora_A", ""))
            weight.data = weight.data.addmm(up.float(), tensor.float(), alpha=LORA_SCALE)
        elif ".lora_B." not in name:
            model.get_parameter(name).data = tensor.float()


class PackedLinear(nn.Module):
    """A linear layer for inference, with weights kept in half precision and sums in full.

    Decoding is bound by reading weights, so halving them about doubles its speed.
    Where FBGEMM is missing (Arm), this is the plain layer.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self.weight = torch.empty(0)  # transformers reads a layer's dtype from here
        self.packed = "fbgemm" in torch.backends.quantized.supported_engines
        weight = weight.detach().contiguous()
        ops = torch.ops.quantized
        self.state = ops.linear_prepack_fp16(weight, bias) if self.packed else (weight, bias)

    def forward(self, inputs: Tensor) -> Tensor:
        if self.packed:
            packed: Tensor = torch.ops.quantized.linear_dynamic_fp16(inputs, self.state)
            return packed
        return nn.functional.linear(inputs, *self.state)


def pack_linear_layers(model: nn.Module) -> None:
    """Replace every linear layer below `model` by a packed one."""
    for name, child in model.named_children():
        if isinstance(child, nn.Linear):
            setattr(model, name, PackedLinear(child.weight, child.bias))
        elif isinstance(child, transformers.pytorch_utils.Conv1D):
            setattr(model, name, PackedLinear(child.weight.T, child.bias))
        else:
            pack_linear_layers(child)


def pad(rows: Sequence[Sequence[int]], value: int = 0) -> tuple[Tensor, Tensor]:
    """Token ids as one (rows, longest) tensor, and the mask of real tokens."""
    lengths = torch.tensor([len(row) for row in rows])
    longest = int(lengths.max())
    ids = torch.tensor([[*row, *[value] * (longest - len(row))] for row in rows])
    return ids, torch.arange(longest) < lengths[:, None]


def pad_states(states: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Sequences of vectors as one (rows, longest, width) tensor, and the mask of real ones."""
    lengths = torch.tensor([len(row) for row in states])
    padded = nn.utils.rnn.pad_sequence(list(states), batch_first=True)
    return padded, torch.arange(padded.shape[1]) < lengths[:, None]


def in_batches(
    rows: Sequence[Sequence[int]],
    run: Callable[[Tensor, Tensor], Sequence[Result] | Tensor],
    tokens: int = 640,
) -> list[Any]:
    """`run(ids, mask)` over rows of like length, about `tokens` at a time; results in row order."""
    results: list[Any] = [None] * len(rows)
    waiting = sorted(range(len(rows)), key=lambda index: len(rows[index]), reverse=True)
    while waiting:
        size = max(1, tokens // len(rows[waiting[0]]))
        batch, waiting = waiting[:size], waiting[size:]
        with torch.no_grad():
            outputs = run(*pad([rows[index] for index in batch]))
        for index, output in zip(batch, outputs, strict=True):
            results[index] = output
    return results
