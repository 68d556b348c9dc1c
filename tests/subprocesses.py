"""Reaching into the processes that the product starts by itself."""

import os
from pathlib import Path


def run_first(folder, *modules):
    """Environment variables under which any Python process begins with each one's `install()`."""
    (hooks := folder / "hooks").mkdir(exist_ok=True)
    lines = [f"import {module}; {module}.install()\n" for module in modules]
    (hooks / "sitecustomize.py").write_text("".join(lines))
    return {"PYTHONPATH": os.pathsep.join([str(hooks), str(Path(__file__).parents[1])])}
