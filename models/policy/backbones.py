"""The pretrained models a policy is built on: fetching them, adapting them, running them fast."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
import transformers
from huggingface_hub import snapshot_download
from torch import Tensor, nn

Result = TypeVar("Result")
Weights = dict[str, Tensor]

LORA_SCALE = 2
_FILES = ["config.json", "tokenizer.json", "model.safetensors"]


@dataclass(frozen=True)
class Backbone:
    """A model on the Hugging Face hub, pinned because adapters fit one set of weights only."""

    name: str
    revision: str

    def folder(self) -> Path:
        """Where its files are. The network is used, with progress bars, only if some are absent."""
        options: dict[str, Any] = {"revision": self.revision, "allow_patterns": _FILES}
        with suppress(OSError):
            return _whole(snapshot_download(self.name, local_files_only=True, **options))
        logging.getLogger(__name__).warning("Downloading %s (once only).", self.name)
        try:
            return _whole(snapshot_download(self.name, **options))
        except Exception as error:
            raise OSError(
                f"{self.name} could not be downloaded ({type(error).__name__}). Check the "
                "connection to the model hub and the free disk space, then try again; finished "
                "files are kept."
            ) from error

    def load(self, kind: Any, **options: Any) -> Any:
        """The model as an instance of the transformers class `kind`, frozen."""
        folder = self.folder()
        transformers.logging.set_verbosity_error()
        transformers.logging.set_tqdm_hook(_without_bar)
        model = kind.from_pretrained(folder, dtype=torch.float32, **options).requires_grad_(False)
        # Packing replaces the matrices. Any other tensor would keep the whole file mapped.
        for module in model.modules():
            for weight in module.parameters(recurse=False):
                if weight.ndim == 1 or isinstance(module, nn.Embedding):
                    weight.data = weight.data.clone()
        return model

    def tokenizer(self) -> Any:
        """Its tokenizer, which never truncates or pads."""
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.folder() / "tokenizer.json"))
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # "</s>" typed by a user is ordinary text
        return tokenizer


def _whole(folder: str) -> Path:
    for name in _FILES:
        (Path(folder) / name).stat()
    return Path(folder)


def _without_bar(factory: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    return factory(*args, **{**kwargs, "disable": True})


EDITOR = Backbone("google/flan-t5-base", "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2")
JUDGE = Backbone(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
)
FLUENCY = Backbone("distilbert/distilgpt2", "2290a62682d06624634c1f46a6ad5be0f47f38aa")
MEANING = Backbone(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)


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
