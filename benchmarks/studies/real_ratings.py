"""Report on people's ratings of Yelp and CEBaB, and check each figure with another library."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import krippendorff
import numpy as np
import pandas as pd
import typer
from scipy.stats import pearsonr
from sklearn.metrics import cohen_kappa_score
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from benchmarks.quality.tables import markdown
from collab.access import COMMAND_LINE
from collab.ratings.layout import on_one_line, report_tables
from collab.ratings.reports import table_report
from models.metrics.ratings import SCALE

YELP_QUESTIONS = ["grammaticality", "content", "target_sentiment"]
TOLERANCE = 1e-9

Check = tuple[str, str, float, float]
"""What, the library, our figure and the library's."""


def yelp(path: Path) -> Iterator[Check]:
    report = table_report(COMMAND_LINE, path)
    systems = report_tables(report)[0]
    print(markdown(systems.header, map(on_one_line, systems.rows)), end="\n\n")
    ratings = pd.read_csv(path)
    ratings = ratings.assign(system=ratings["systems"].str.split("|")).explode("system")
    units = ratings.groupby(["system", "item"])[YELP_QUESTIONS].mean()
    expected = units.assign(success=(units >= 4).all(axis=1)).groupby("system").mean().stack()
    ours = {
        (system, name): value
        for system, found in report["systems"].items()
        for name, value in (found["means"] | {"success": found["success"]}).items()
    }
    worst = max(ours, key=lambda key: abs(ours[key] - expected[key]))
    yield f"Yelp: the worst of {len(ours)} means and rates", "pandas", ours[worst], expected[worst]


def cebab(path: Path, folder: Path) -> Iterator[Check]:
    reviews = pd.read_json(path, lines=True, dtype=False)
    table = pd.DataFrame(list(reviews["review_workers"]), index=reviews["id"]).astype(float)

    def agreement(wide: pd.DataFrame) -> tuple[dict[str, float], pd.DataFrame]:
        long = wide.rename_axis(index="item", columns="rater").stack().dropna()
        long = long.rename("stars").reset_index()
        long.to_csv(folder / "cebab.csv", index=False)
        return table_report(COMMAND_LINE, folder / "cebab.csv")["agreement"]["stars"], long

    ours, long = agreement(table)
    name = f"CEBaB, {len(long):,} ratings by {table.shape[1]} raters"
    alpha = krippendorff.alpha(table.T.to_numpy(), level_of_measurement="ordinal")
    yield f"{name}: ordinal alpha", "krippendorff", ours["alpha"], alpha
    five = table[table.count(axis=1) == 5]
    counts = aggregate_raters(np.array([row[~np.isnan(row)] for row in five.to_numpy()]))[0]
    yield "Fleiss' kappa", "statsmodels", agreement(five)[0]["fleiss"], fleiss_kappa(counts)

    scores = table.to_numpy()
    shared = {(a, b): scores[:, [a, b]] for a, b in combinations(range(table.shape[1]), 2)}
    shared = {pair: both[~np.isnan(both).any(axis=1)].T for pair, both in shared.items()}
    pairs = [both for both in shared.values() if both.shape[1] > 1 and np.ptp(both)]
    for key, weights in (
        ("kappa", None),
        ("kappa_linear", "linear"),
        ("kappa_quadratic", "quadratic"),
    ):
        kappas = [cohen_kappa_score(*both, labels=SCALE, weights=weights) for both in pairs]
        what = f"Cohen's kappa, {weights or 'plain'}, over {len(pairs):,} pairs"
        yield what, "scikit-learn", ours[key], float(np.mean(kappas))
    correlations = [pearsonr(*both)[0] for both in pairs if np.ptp(both, axis=1).all()]
    yield "Pearson's r", "SciPy", ours["pearson"], float(np.mean(correlations))
    same = np.concatenate([both[0] == both[1] for both in shared.values()])
    yield "Raw agreement", "NumPy", ours["raw"], float(same.mean())

    busiest = max(shared, key=lambda pair: shared[pair].shape[1])
    complete = table.iloc[:, list(busiest)].dropna()
    ours, long = agreement(complete)
    items, raters, error = anova_lm(ols("stars ~ C(item) + C(rater)", long).fit())["mean_sq"]
    icc = (items - error) / (items + error + 2 * (raters - error) / len(complete))
    yield (
        f"ICC(2,1) of the two raters who share most, {len(complete)}",
        "statsmodels",
        ours["icc"],
        icc,
    )


def main(data: Annotated[Path, typer.Option(help="Holds yelp/ and cebab/.")]) -> None:
    """Print the Yelp report and the comparison. Exits with 1 if a figure differs."""
    with TemporaryDirectory() as folder:
        checks = [
            *yelp(data / "yelp/human_ratings.csv"),
            *cebab(data / "cebab/test.jsonl", Path(folder)),
        ]
    rows = [
        [what, f"{ours:.4f}", library, f"{abs(ours - theirs):.0e}"]
        for what, library, ours, theirs in checks
    ]
    print(markdown(["Figure", "Stagewise", "Checked with", "Difference"], rows))
    raise typer.Exit(int(not all(abs(ours - theirs) < TOLERANCE for *_, ours, theirs in checks)))


if __name__ == "__main__":
    typer.run(main)
