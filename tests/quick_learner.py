"""Stands in for `models.policy.training.retrain`. The seed says how it behaves."""

import os
import sys
import time

from models.policy import comparison, description

MODULE = "models.policy.training.retrain"
STALLS, CRASHES = 1, 2
SCORES = {"accuracy": None, "value": None}


def install():
    sys.modules[MODULE] = sys.modules[__name__]


def before_sealing(logs):
    """For a test to replace."""


def retrain(logs, base, base_name, out, seed, provenance, progress):
    for step in range(300):
        progress("Fitting Q", step + 1, 300, 1 / (step + 1))
    out.mkdir()
    (out / "q.safetensors").write_text(str(os.getpid()))
    while seed == STALLS:
        time.sleep(0.05)
    if seed == CRASHES:
        raise ValueError(logs.sessions[0].stages[0].draft)
    compared = comparison.Comparison(
        base=base_name,
        base_fingerprint=description.verify(base)[1],
        verdict="no_evidence",
        summary="Nothing was learned.",
        counts={"Sessions": len(logs.sessions)},
        logged_value=None,
        constant_error=None,
        old=SCORES,
        new=SCORES,
        difference=None,
        assumptions=[],
        safety={"cases": 1, "failures": []},
        examples=[],
    )
    (out / comparison.FILE).write_text(compared.model_dump_json())
    before_sealing(logs)
    facts = {"task": logs.task, "base": base_name, "seed": seed, "patients": sorted(logs.patients)}
    description.describe(out, {"provenance": provenance | facts})
    return compared
