"""The report on a set of ratings, as plain data.

A statistic that is undefined is None, and the `undefined` entry beside it says why.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from models.metrics import agreement
from models.metrics.agreement import Answers, Undefined
from models.metrics.bootstrap import Bootstrap, Estimate
from models.metrics.icc import Icc, intraclass_correlation, of_the_mean, one_way_icc
from models.metrics.measures import Measures, ratio
from models.metrics.ratings import SCALE, Columns, Rating, combined

Report = dict[str, Any]

_SHARES = ("success", "single_success", "core_success", "core_single_success")
_ONE_PATIENT = Undefined("it needs two patients or items")


@dataclass(frozen=True)
class _Layout:
    """The names of the measures, in the order that `Measures` computes them."""

    questions: Sequence[str]
    criteria: Sequence[Sequence[int]]

    def __len__(self) -> int:
        return len(self.questions) + 2 * len(self.criteria)

    def is_share(self, measure: int) -> bool:
        return measure >= len(self.questions)

    def missing(self, measure: int) -> Undefined:
        if not self.is_share(measure):
            return Undefined("nobody answered this question")
        return Undefined("no output was rated on every question")

    def named(self, values: Sequence[Any]) -> Report:
        means = dict(zip(self.questions, values, strict=False))
        return dict(zip(_SHARES, values[len(means) :], strict=False)) | {"means": means}


def rating_report(
    ratings: Sequence[Rating], questions: Sequence[str], core: Sequence[str] = ()
) -> Report:
    """`core_success` is reported too if the `core` questions are only some of the questions."""
    ratings = sorted(
        (rating for rating in ratings if any(rating.scores)),
        key=lambda rating: (rating.system, rating.item, rating.rater),
    )  # so that the resamples do not depend on the order of the rows
    rows = Columns.of(ratings, len(questions))
    criteria = [list(range(len(questions)))]
    if 0 < len(core) < len(questions):
        criteria.append([questions.index(question) for question in core])
    layout = _Layout(questions, criteria)
    report: Report = {"systems": {}, "differences": []}
    if ratings:
        bootstrap = Bootstrap(rows, criteria)
        names = list(dict.fromkeys(rating.system for rating in ratings))
        for s, name in enumerate(names):
            estimates = [bootstrap.estimate(m, s) for m in range(len(layout))]
            report["systems"][name] = _system(rows[rows.system == s], estimates, layout)
        for (s, first), (t, second) in combinations(enumerate(names), 2):
            estimates = [bootstrap.estimate(m, s, minus=t) for m in range(len(layout))]
            if any(estimate.units for estimate in estimates):
                pair = {"first": first, "second": second}
                report["differences"].append(pair | _difference(estimates, layout))
    report["agreement"] = {name: _agreement(rows, q) for q, name in enumerate(questions)}
    return _explained(report)


def _system(rows: Columns, estimates: list[Estimate], layout: _Layout) -> Report:
    def interval(measure: int, estimate: Estimate) -> Any:
        if estimate.patients < 2:
            return _ONE_PATIENT
        if layout.is_share(measure):
            return estimate.share_interval()
        return estimate.interval(SCALE[0], SCALE[-1])

    counts = [[int((scores == point).sum()) for point in SCALE] for scores in rows.scores.T]
    return _summary(rows, layout) | {
        "judged": estimates[len(layout.questions)].units,
        "ratings": len(rows.item),
        "intervals": layout.named([interval(*each) for each in enumerate(estimates)]),
        "changed": _summary(rows[~rows.unchanged], layout),
        "unchanged": _summary(rows[rows.unchanged], layout),
        "counts": dict(zip(layout.questions, counts, strict=True)),
    }


def _summary(rows: Columns, layout: _Layout) -> Report:
    if not len(rows.item):
        return {"n": 0} | layout.named([Undefined("there are no such outputs")] * len(layout))
    measures = Measures(rows, layout.criteria)
    values = ratio(*(part.sum(axis=1) for part in measures.observed())).round(12).tolist()
    defined = [layout.missing(m) if np.isnan(value) else value for m, value in enumerate(values)]
    return {"n": len(measures.items)} | layout.named(defined)


def _difference(estimates: list[Estimate], layout: _Layout) -> Report:
    unpaired = Undefined("no item has this measure for both systems")
    values, intervals = [], []
    for measure, estimate in enumerate(estimates):
        widest = 1 if layout.is_share(measure) else SCALE[-1] - SCALE[0]
        values.append(round(estimate.value, 12) if estimate.units else unpaired)
        interval = estimate.interval(-widest, widest) if estimate.patients > 1 else _ONE_PATIENT
        intervals.append(interval)
    n = max(estimate.units for estimate in estimates)
    return {"n": n} | layout.named(values) | {"intervals": layout.named(intervals)}


def _agreement(rows: Columns, question: int) -> Report:
    """A text that is credited to several systems counts once, with each rater's first rating."""
    rows = rows[~np.isnan(rows.scores[:, question])]
    rows = rows[np.unique(combined(rows.output, rows.rater), return_index=True)[1]]
    answers = Answers(rows.output, rows.rater, rows.scores[:, question], SCALE)
    complete = answers.complete_table()
    icc = answers.obstacle() or intraclass_correlation(complete)
    two_way: Report = dict.fromkeys(("icc", "icc_interval", "icc_mean"), icc)
    if isinstance(icc, Icc):
        two_way = {
            "icc": icc.value,
            "icc_interval": icc.interval or Undefined("the ratings vary too little"),
            "icc_mean": of_the_mean(icc.value, answers.raters)
            if icc.value * (answers.raters - 1) > 1e-9 - 1
            else Undefined("the raters disagree more than chance would have it"),
        }
    return {
        "units": len(answers.counts),
        "complete_units": len(complete) if answers.raters > 1 else 0,
        "alpha": agreement.krippendorff_alpha(answers),
        **agreement.pairwise_agreement(answers),
        "fleiss": agreement.fleiss_kappa(answers),
        "fleiss_z": agreement.fleiss_z(answers),
        **two_way,
        "icc_one_way": one_way_icc(answers),
        "raw": agreement.raw_agreement(answers),
    }


def _explained(report: Report) -> Report:
    """Put None for each `Undefined`, and its reason under `undefined` by its path in the entry."""
    systems, questions = report["systems"].values(), report["agreement"].values()
    for entry in (*systems, *questions, *report["differences"]):
        entry["undefined"] = _take_reasons(entry)
    return report


def _take_reasons(entry: Report, path: str = "") -> Mapping[str, str]:
    reasons: dict[str, str] = {}
    for name, value in entry.items():
        if isinstance(value, Undefined):
            entry[name], reasons[path + name] = None, value.reason
        elif isinstance(value, dict):
            reasons |= _take_reasons(value, f"{path}{name}.")
    return reasons
