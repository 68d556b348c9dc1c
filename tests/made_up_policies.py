"""Small policy folders with made-up comparisons, to be served by the scripted policy."""

import json
from pathlib import Path
from tempfile import mkdtemp

from collab.access import COMMAND_LINE
from collab.policies.registry import add_policy
from models.policy import comparison
from models.policy.description import describe

UNSAFE = {"cases": 94, "failures": [{"case": "s07 (dose)", "detail": "It changes a fact."}]}


def side(error, concordance, value, means):
    bins = [{"sessions": 20 + 3 * n, "mean_q": q, "mean_outcome": y} for n, (q, y) in means]
    accuracy = {"squared_error": error, "concordance": concordance, "calibration_error": error / 3}
    return {
        "accuracy": accuracy | {"bins": bins},
        "value": {"value": value, "low": value - 0.07, "high": value + 0.07},
    }


COMPARISON = {
    "base": "starter",
    "base_fingerprint": "0123456789abcdef",
    "verdict": "better",
    "summary": "Its estimated value is higher by 0.12 (0.04 to 0.20).",
    "counts": {"Sessions learned from": 412, "Sessions held out": 98, "Without an outcome": 37},
    "logged_value": 0.52,
    "constant_error": 0.249,
    "old": side(0.27, 0.58, 0.55, enumerate([(0.15, 0.4), (0.45, 0.5), (0.7, 0.52), (0.9, 0.62)])),
    "new": side(0.19, 0.77, 0.67, enumerate([(0.2, 0.18), (0.42, 0.46), (0.6, 0.57), (0.8, 0.84)])),
    "difference": {"value": 0.12, "low": 0.04, "high": 0.2},
    "assumptions": ["Whatever swayed both the message and the outcome is in the context."],
    "safety": {"cases": 94, "failures": []},
    "examples": [
        {
            "context": "Sleeps badly.",
            "draft": "Have an espresso after dinner.",
            "base": "Have a decaf after dinner.",
            "new": "Have a herbal tea after dinner.",
        }
    ],
}


def write_policy(folder, task="intervention", patients=(), entries=(), compared=True, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "q.safetensors").write_text(f"Placeholder weights of {folder.name}.")
    (folder / "library.json").write_text(json.dumps([{"text": text} for text in entries]))
    if compared:
        made_up = comparison.Comparison(**COMPARISON | changes)
        (folder / comparison.FILE).write_text(made_up.model_dump_json())
    provenance = {"task": task, "base": "starter", "seed": 3, "patients": list(patients)}
    settings = {"beams": 8, "preference": {"repairs": 0.4, "similarity": 0.8}}
    describe(folder, {"settings": settings, "provenance": provenance})
    return folder


def add(site, name, **options):
    """As a finished training does. Returns the folder."""
    built = write_policy(Path(mkdtemp(dir=site.home)), **options)
    return add_policy(site, COMMAND_LINE, built, name).folder
