"""A report as titled tables of text, which the page and the command line both show."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from typing import Any

Report = dict[str, Any]

_SHARES = {
    "success": "Success",
    "single_success": "Per single rating",
    "core_success": "Success without added questions",
}
_AGREEMENT = {
    "alpha": "Krippendorff's alpha, ordinal",
    "kappa": "Cohen's kappa",
    "kappa_linear": "Cohen's kappa, linear weights",
    "kappa_quadratic": "Cohen's kappa, quadratic weights",
    "fleiss": "Fleiss' kappa",
    "icc": "ICC(2,1), one rater",
    "icc_mean": "ICC(2,k), mean of the raters",
    "icc_one_way": "ICC(1,1), any raters",
    "pearson": "Pearson's r",
    "raw": "Raw agreement",
}


@dataclass
class Table:
    """A cell may have a second line, such as an interval."""

    title: str
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def undefined(self, what: str, reason: str) -> str:
        if (note := f"{what} is undefined: {reason}.") not in self.notes:
            self.notes.append(note)
        return "undefined"


def report_tables(report: Report) -> list[Table]:
    tables = [*_system_tables(report), _agreement(report), _raters(report)]
    return [table for table in tables if table.rows]


def _system_tables(report: Report) -> Iterator[Table]:
    systems = report["systems"]
    shares = [share for share in _SHARES if any(share in each for each in systems.values())]
    paths = [(share,) for share in shares] + [("means", name) for name in report["agreement"]]
    header = [_SHARES[share] for share in shares] + list(report["agreement"])

    table = Table("Systems", ["System", "Outputs", *header])
    table.notes.append(
        "An output succeeds if its mean over raters is 4 or more on every question. "
        "The 95% intervals come from resampling both patients (or else items) and raters."
    )
    for name, system in systems.items():
        table.rows.append([name, f"{system['n']:,}", *(_cell(table, system, p) for p in paths)])
        if unjudged := system["n"] - system["judged"]:
            table.notes.append(f"{name}: success leaves out {unjudged:,} not rated on everything.")
    yield table

    table = Table("Changed and unchanged outputs", ["System", "Outputs", *header])
    table.notes.append("An output that repeats its source keeps the facts without trying.")
    for name, system in systems.items():
        for part in ("changed", "unchanged") if system["unchanged"]["n"] else ():
            if count := system[part]["n"]:
                cells = [_cell(table, system, (part, *path), bare=True) for path in paths]
                table.rows.append([f"{name}, {part}", f"{count:,}", *cells])
    yield table

    table = Table("Paired differences", ["Systems", "Items", *header])
    table.notes.append(
        "The first minus the second, on the items that both have; shares are in points. "
        "* marks an interval that leaves out zero, with no correction for the number of pairs."
    )
    for pair in report["differences"]:
        cells = [_cell(table, pair, path, signed=True) for path in paths]
        table.rows.append([f"{pair['first']} − {pair['second']}", f"{pair['n']:,}", *cells])
    yield table


def _cell(
    table: Table, entry: Report, path: tuple[str, ...], bare: bool = False, signed: bool = False
) -> str:
    is_mean = path[-2:-1] == ("means",)

    def show(value: float) -> str:
        sign = "+z" if signed else "z"
        return (
            f"{value:{sign}.2f}" if is_mean else f"{100 * value:{sign}.1f}{'' if signed else '%'}"
        )

    value: Any = reduce(getitem, path, entry)
    if value is None:
        return table.undefined(
            "A mean" if is_mean else "A rate", entry["undefined"][".".join(path)]
        )
    if bare:
        return show(value)
    interval = reduce(getitem, path, entry["intervals"])
    if interval is None:
        reason = entry["undefined"][".".join(("intervals", *path))]
        return f"{show(value)}\n{table.undefined('An interval', reason)}"
    star = "*" if signed and interval[0] * interval[1] > 0 else ""
    return f"{show(value)}{star}\n{show(interval[0])} to {show(interval[1])}"


def _agreement(report: Report) -> Table:
    questions = report["agreement"]
    table = Table("Agreement", ["Statistic", *questions])
    reasons: dict[str, dict[str, None]] = {}
    for statistic, label in _AGREEMENT.items():
        row = [label]
        for entry in questions.values():
            if entry[statistic] is None:
                reasons.setdefault(entry["undefined"][statistic], {})[label] = None
            value = entry[statistic]
            row.append("undefined" if value is None else f"{value:z.2f}")
            if statistic == "icc" and entry["icc_interval"]:
                row[-1] += "\n{:z.2f} to {:z.2f}".format(*entry["icc_interval"])
        table.rows.append(row)
    for key, label in (("units", "two or more raters"), ("complete_units", "every rater")):
        table.rows.append([f"Outputs with {label}", *(f"{q[key]:,}" for q in questions.values())])
    for reason, labels in reasons.items():
        which = "" if len(labels) == len(_AGREEMENT) else f" ({'; '.join(labels)})"
        table.notes.append(f"Undefined because {reason}{which}.")
    return table


def _raters(report: Report) -> Table:
    raters = report["raters"]
    of_study = any("assigned" in rater for rater in raters.values())
    header = ["Rater", "Outputs rated", "Mean score", "Median seconds"]
    table = Table("Raters", header + ["Finished", "Skipped", "Failed checks"] * of_study)
    for name, rater in raters.items():
        mean, pace = rater["mean"], rater["median_seconds"]
        row = [f"{name} (excluded)" if rater.get("excluded") else name, f"{rater['ratings']:,}"]
        row += ["–" if mean is None else f"{mean:.2f}", "–" if pace is None else f"{pace:.1f}"]
        if of_study:
            row += [f"{rater['done'] + rater['skipped']} of {rater['assigned']}"]
            row += [str(rater["skipped"]), f"{rater['failed_checks']} of {rater['checks']}"]
        table.rows.append(row)
    return table


def on_one_line(row: list[str]) -> list[str]:
    return [cell.replace("\n", " (") + ")" * ("\n" in cell) for cell in row]


def as_text(table: Table) -> str:
    rows = [on_one_line(row) for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([table.title, "=" * len(table.title), *lines, *table.notes])
