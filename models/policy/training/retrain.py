"""From a task's logs and the current policy to a new policy and its comparison."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from models.policy import comparison, folders
from models.policy.comparison import Comparison
from models.policy.logs import Logs, Progress
from models.policy.training.preparation import SESSIONS_FILE, prepare
from models.policy.training.report import compare


def retrain(
    logs: Logs,
    base: Path,
    base_name: str,
    out: Path,
    seed: int,
    provenance: dict[str, Any],
    progress: Progress,
) -> Comparison:
    """Write the new policy, with its comparison, to `out`."""
    prepared = prepare(logs, base, seed, progress)
    learned = prepared.learner(prepared.courses, progress)
    new = replace(prepared.new, outcomes=learned.outcomes)
    compared = compare(new, base_name, logs, prepared, learned, progress)

    out.mkdir(parents=True, exist_ok=True)
    (out / comparison.FILE).write_text(compared.model_dump_json(indent=2), encoding="utf-8")
    (out / SESSIONS_FILE).write_text(json.dumps(sorted(prepared.known_sessions)), encoding="utf-8")
    provenance = provenance | {
        "task": logs.task,
        "base": base_name,
        "seed": seed,
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "data_sha256": logs.sha256(),
        "sessions": len(logs.sessions),
        "patients": sorted(prepared.known_patients | logs.patients),
    }
    weights = prepared.tuned.weights | {"outcomes": {"weight": learned.outcomes.half()}}
    folders.write(out, new.settings, weights, new.library, provenance)
    return compared
