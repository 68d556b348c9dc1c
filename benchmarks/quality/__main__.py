"""`python -m benchmarks.quality (run | sheet | table) SET`, for a file in sets/, or pair."""

import json
from pathlib import Path

import typer
from tqdm import tqdm

from benchmarks.quality.sheet import Run, read_ratings, unrated_items
from benchmarks.quality.systems import pair_cases, run_case
from benchmarks.quality.tables import Tables
from models.policy.cases import load_cases
from models.policy.policy import Policy
from models.starter import STARTER_FOLDER

HERE = Path(__file__).parent.parent
RUNS = Path("build/quality")
app = typer.Typer(add_completion=False, help=__doc__)


def _read_run(name: str) -> Run:
    return list(json.loads((RUNS / f"{name}.json").read_text(encoding="utf-8")))


@app.command()
def run(name: str, policy: Path = STARTER_FOLDER, data: Path = Path("data")) -> None:
    """Ask the policy about every draft of the set. --data is the folder that holds pair/."""
    cases = pair_cases(data) if name == "pair" else load_cases(HERE / "sets" / f"{name}.jsonl")
    loaded = Policy.load(policy)
    RUNS.mkdir(parents=True, exist_ok=True)
    rows = [run_case(loaded, case) for case in tqdm(cases, name, mininterval=10)]
    (RUNS / f"{name}.json").write_text(json.dumps(rows, indent=1), encoding="utf-8")


@app.command()
def sheet(name: str) -> None:
    """Print the outputs that still need a rating, blind and shuffled, as JSON Lines."""
    for item in unrated_items(_read_run(name), read_ratings(HERE / "ratings" / f"{name}.tsv")):
        print(json.dumps(item, ensure_ascii=False))


@app.command()
def table(name: str) -> None:
    """Print the tables for the last run."""
    rows, ratings = _read_run(name), read_ratings(HERE / "ratings" / f"{name}.tsv")
    if missing := unrated_items(rows, ratings):
        raise SystemExit(f"{len(missing)} outputs have no rating. Rate the sheet first.")
    tables = Tables(rows, ratings)
    sections = [tables.headline, tables.by_kind]
    if name != "pair":
        sections += [tables.ablation, tables.calibration, tables.context]
    print("\n\n".join(section() for section in sections))


app()
