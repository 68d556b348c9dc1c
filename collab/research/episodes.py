"""Records as the arrays of d3rlpy's `MDPDataset`: a session is an episode, a stage a step."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from collab.errors import Refused
from collab.records import Record
from models.embedding import WIDTH, Embedder
from storage.files.writer import batches

SHAPES: dict[str, tuple[int, ...]] = {
    "observations": (3 * WIDTH + 4,),
    "actions": (WIDTH,),
    "rewards": (),
    "terminals": (),
    "timeouts": (),
}
UNKNOWN = -1


def episodes(
    records: Iterable[Record], embed: Embedder, left_out: Counter[str]
) -> Iterator[dict[str, np.ndarray]]:
    tasks = set()
    for batch in batches(records, 100):
        tasks |= {record["task"] for record in batch}
        if len(tasks) > 1:
            raise Refused("Different tasks' outcomes cannot share one array. Choose a task.")
        texts = [
            text
            for record in batch
            for stage in record["stages"]
            for text in (stage["context"], stage["draft"], stage["final"] if stage["sent"] else "")
        ]
        ends = np.cumsum([len(record["stages"]) for record in batch])
        vectors = np.split(embed(texts).reshape(-1, 3, WIDTH), ends[:-1])
        for record, steps in zip(batch, vectors, strict=True):
            ended = record["status"] == "finished" and record["reward"] is not None
            left_out["outcomes of sessions that are not finished"] += (
                not ended and record["reward"] is not None
            )
            yield _episode(record, steps, ended)


def _episode(record: Record, steps: np.ndarray, ended: bool) -> dict[str, np.ndarray]:
    """Only a finished session with an outcome terminates. Any other is cut off."""
    contexts, drafts, finals = steps.swapaxes(0, 1)
    before = np.arange(len(steps))
    history = (finals.cumsum(0) - finals) / before.clip(min=1)[:, None]
    numbers = [
        (
            stage["stage"],
            max(stage["planned_stages"] - stage["stage"], 0)
            if stage["planned_stages"]
            else UNKNOWN,
            stage["phq9"].get("total", UNKNOWN),
            stage["phq9"].get("item9", UNKNOWN),
        )
        for stage in record["stages"]
    ]
    last = before == before[-1]
    return {
        "observations": np.hstack([contexts, drafts, history, numbers]),
        "actions": finals,
        "rewards": last * (record["reward"] if ended else 0),
        "terminals": last & ended,
        "timeouts": last & (not ended),
    }
