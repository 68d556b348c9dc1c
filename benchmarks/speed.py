"""Time suggestions on drafts that no cache has seen, and decoding against plain `generate`."""

import resource
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

import torch
import typer
from safetensors.torch import load_file
from torch import Tensor
from transformers import T5ForConditionalGeneration
from transformers.modeling_outputs import BaseModelOutput

from benchmarks.quality.tables import markdown
from models.pinned import EDITOR
from models.policy.backbones import apply_adapter, load, pad_states
from models.policy.cases import load_cases
from models.policy.policy import Policy
from models.policy.suggestion import Request
from models.starter import STARTER_FOLDER

SINGLE = ("imperative", "chart", "blaming")


class PlainDecoder:
    """`Editor.decode` as batched calls of transformers' `generate`, one for each beam width."""

    def __init__(self, folder: Path) -> None:
        self.model, self.tokenizer = load(EDITOR, T5ForConditionalGeneration), EDITOR.tokenizer()
        apply_adapter(self.model, load_file(folder / "editor.safetensors"))

    def __call__(
        self, states: Sequence[Tensor], widths: Sequence[int]
    ) -> list[list[tuple[str, float]]]:
        beams: list[list[tuple[str, float]]] = [[] for _ in states]
        for width in set(widths):
            groups = [index for index, each in enumerate(widths) if each == width]
            padded, mask = pad_states([states[index] for index in groups])
            ids = self.model.generate(
                encoder_outputs=BaseModelOutput(padded),
                attention_mask=mask,
                num_beams=width,
                num_return_sequences=width,
                max_new_tokens=padded.shape[1] + 22,
            )
            for row, text in enumerate(self.tokenizer.decode_batch(ids.tolist())):
                beams[groups[row // width]].append((text, 0.0))
        return beams


def _row(name: str, policy: Policy, requests: list[Request]) -> list[str]:
    seconds = sorted(policy.suggest(request).seconds for request in requests)
    median = statistics.median(seconds)
    return [name, str(len(seconds)), f"{median:.2f} s", f"{seconds[-1]:.2f} s"]


def main(policy: Path = STARTER_FOLDER, threads: int = 2) -> None:
    """Print the table. Run it on an otherwise idle machine."""
    torch.set_num_threads(threads)
    cases = load_cases(Path(__file__).parent / "sets" / "test.jsonl")

    def requests(*kinds: str) -> list[Request]:
        return [case.request for case in cases if case.kind in kinds]

    started = time.perf_counter()
    loaded = Policy.load(policy)
    loading = time.perf_counter() - started
    loaded.suggest(Request("Nap for as long as you like."))
    longest = "\n\n".join(request.text for request in requests("facts", "sound_message"))
    inputs = {
        "One poor sentence": requests(*SINGLE)[::3],
        "One sound sentence": requests("sound")[:8],
        "A paragraph with one poor sentence": requests("paragraph")[:4],
        "A message with two poor sentences": requests("two_bad")[:3],
        f"A note of {len(longest):,} characters": [Request(longest)],
    }
    rows = [_row(name, loaded, each) for name, each in inputs.items()]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(markdown(["Input", "Drafts", "Median", "Slowest"], rows))
    print(f"\nLoading took {loading:.1f} s; peak memory was {peak:.1f} GB.", flush=True)

    editor, plain, seconds = loaded.encoders.editor, PlainDecoder(policy), []
    states = editor.encode([request.text for request in requests(*SINGLE)[1:4]])
    for decode in (editor.decode, plain):
        started = time.perf_counter()
        for each in states:
            decode([each] * 5, [loaded.settings.beams, 1, 1, 1, 1])
        seconds.append(time.perf_counter() - started)
    print(f"Decoding three drafts was {seconds[1] / seconds[0]:.1f} times as fast as `generate`.")


if __name__ == "__main__":
    typer.run(main)
