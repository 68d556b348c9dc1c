"""`python -m benchmarks.known_answers --data DIR`: backward induction with a linear Q.

The trial and its 15 coefficients are from Linn, Laber and Stefanski (2015), in CRAN's iqLearn.
"""

import csv
import json
from pathlib import Path

import numpy as np
import typer

from models.policy.training.induction import Trajectory, backward_induction

Patient = dict[str, float]
Step = tuple[int, Patient]
Coefficients = dict[str, float]

TERMS = {
    1: "intercept gender race parent_BMI baseline_BMI A1 gender:A1 parent_BMI:A1",
    2: "intercept gender parent_BMI month4_BMI A2 parent_BMI:A2 month4_BMI:A2",
}
ARMS = {"MR": "1", "CD": "-1"}


def _term(name: str, patient: Patient) -> float:
    return float(np.prod([patient[factor] for factor in name.split(":") if factor != "intercept"]))


def linear_q_learning(patients: list[Patient]) -> dict[int, Coefficients]:
    """Each stage's least-squares coefficients, for the fall in BMI in per cent."""
    fitted: dict[int, Coefficients] = {}

    def fit(layers: list[list[tuple[Step, float]]]) -> Coefficients:
        steps, targets = zip(*layers[-1], strict=True)
        stage = steps[0][0]
        names = TERMS[stage].split()
        x = np.array([[_term(name, patient) for name in names] for _, patient in steps])
        fitted[stage] = dict(zip(names, np.linalg.lstsq(x, targets)[0].tolist(), strict=True))
        return fitted[stage]

    def best(q: Coefficients, steps: list[Step]) -> list[float]:
        return [
            max(sum(w * _term(name, row | {f"A{t}": a}) for name, w in q.items()) for a in (1, -1))
            for t, row in steps
        ]

    falls = [100 * (1 - row["month12_BMI"] / row["baseline_BMI"]) for row in patients]
    rows = zip(patients, falls, strict=True)
    backward_induction([Trajectory([(1, row), (2, row)], fall) for row, fall in rows], fit, best)
    return fitted


def differences(data: Path) -> list[float]:
    """Between each coefficient and the published one."""
    folder = data / "dtr_known_answers"
    with (folder / "bmiData.csv").open(encoding="utf-8", newline="") as file:
        patients = [{k: float(ARMS.get(v, v)) for k, v in r.items()} for r in csv.DictReader(file)]
    published = json.loads((folder / "bmiData_expected.json").read_bytes())
    return [
        abs(value - published[f"stage{stage}"][name])
        for stage, coefficients in linear_q_learning(patients).items()
        for name, value in coefficients.items()
    ]


def main(data: Path = Path("data")) -> None:
    found = differences(data)
    print(f"The {len(found)} coefficients differ from the published by at most {max(found):.0e}.")


if __name__ == "__main__":
    typer.run(main)
