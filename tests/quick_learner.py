"""Stands in for `models.policy.training.retrain`. The seed says how it behaves."""

import os
import sys
import time

MODULE = "models.policy.training.retrain"
STALLS, CRASHES, HARMS = 1, 2, 3


def install():
    sys.modules[MODULE] = sys.modules[__name__]


def before_sealing():
    """For a test to replace."""


def retrain(logs, base, base_name, out, seed, provenance, progress):
    from models.policy.description import describe
    from tests.made_up_policies import UNSAFE, write_policy

    for step in range(300):
        progress("Fitting Q", step + 1, 300, 1 / (step + 1))
    out.mkdir()
    (out / "editor.safetensors").write_text(str(os.getpid()))
    while seed == STALLS:
        time.sleep(0.05)
    if seed == CRASHES:
        raise ValueError(logs.sessions[0].stages[0].draft)
    before_sealing()
    write_policy(out, base=base_name, **({"safety": UNSAFE} if seed == HARMS else {}))
    describe(out, {"provenance": provenance | {"task": logs.task, "base": base_name}})
