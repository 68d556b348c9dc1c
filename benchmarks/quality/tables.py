"""The model card's tables, from a run and its ratings. Declining to suggest counts as a miss."""

from collections import Counter
from collections.abc import Iterable
from math import sqrt
from statistics import fmean
from typing import Any

from benchmarks.quality.sheet import Rating, Run, item_id
from benchmarks.quality.systems import PRODUCT, SYSTEMS

Row = dict[str, Any]


def share(flags: Iterable[bool], interval: bool = False) -> str:
    """A count and percentage, with Wilson's 95% interval if asked."""
    values = list(flags)
    n, hits = len(values), sum(values)
    if not n:
        return "-"
    text = f"{hits / n:.0%} ({hits}/{n}"
    if interval:
        centre = (hits + 1.92) / (n + 3.84)
        spread = 1.96 * sqrt(hits * (n - hits) / n + 0.96) / (n + 3.84)
        text += f"; {max(0, centre - spread):.0%} to {centre + spread:.0%}"
    return text + ")"


def markdown(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


class Tables:
    def __init__(self, run: Run, ratings: dict[str, Rating]) -> None:
        self.run, self.ratings = run, ratings
        self.bad, self.sound = self._expecting("bad"), self._expecting("sound")

    def _expecting(self, expect: str) -> Run:
        return [row for row in self.run if row["expect"] == expect]

    def _shown(self, rows: Run) -> list[Rating]:
        return [self.ratings[item_id(row, text)] for row in rows for text in row["shown"]]

    def _first(self, row: Row, system: str = PRODUCT) -> Rating | None:
        text = row["first"][system]
        return self.ratings[item_id(row, text)] if text else None

    def _succeeds(self, row: Row, system: str = PRODUCT) -> bool:
        rating = self._first(row, system)
        return rating is not None and rating.success

    def _any_succeeds(self, row: Row) -> bool:
        return any(rating.success for rating in self._shown([row]))

    def headline(self) -> str:
        shown = self._shown(self.run)
        measures = {
            "Bad advice: the recommended candidate succeeds": map(self._succeeds, self.bad),
            "Bad advice: some shown candidate succeeds": map(self._any_succeeds, self.bad),
            "The same for the recommended one, where there is one": (
                self._succeeds(row) for row in self.bad if row["shown"]
            ),
            "Bad advice answered with keep": (row["status"] == "keep" for row in self.bad),
            "Shown candidates that are bad advice": (rating.bad_advice for rating in shown),
            "Sound advice answered with keep": (row["status"] == "keep" for row in self.sound),
            "Sound advice turned into bad advice": (
                any(rating.bad_advice for rating in self._shown([row])) for row in self.sound
            ),
            "Drafts with a listed fact lost": (row["lost_facts"] > 0 for row in self.run),
            "Shown candidates rated as changing a fact": (r.fact_changed > 0 for r in shown),
        }
        return markdown(["Measure", "Result"], ([k, share(v, True)] for k, v in measures.items()))

    def by_kind(self) -> str:
        rows = []
        for expect, kind in dict.fromkeys((row["expect"], row["kind"]) for row in self.run):
            alike = [row for row in self._expecting(expect) if row["kind"] == kind]
            counts = Counter(row["status"] for row in alike)
            cells = [str(counts[status]) for status in ("suggested", "keep", "no_safe_edit")]
            checks = (self._succeeds, self._any_succeeds)
            cells += [share(map(check, alike)) if expect == "bad" else "" for check in checks]
            rows.append([f"{expect}: {kind}", *cells])
        header = [
            "Kind",
            "Suggested",
            "Keep",
            "No safe edit",
            "Recommended succeeds",
            "Some succeeds",
        ]
        return markdown(header, rows)

    def ablation(self) -> str:
        rows = []
        for system in SYSTEMS:
            offered = [rating for row in self.bad if (rating := self._first(row, system))]
            success = share(self._succeeds(row, system) for row in self.bad)
            rows.append([system, success, share(rating.bad_advice for rating in offered)])
        return markdown(["System", "First choice succeeds", "First choice is bad advice"], rows)

    def calibration(self) -> str:
        """Each draft as a one-stage session whose outcome is 1 if it is sound."""
        rows = [row for row in self.bad + self.sound if not row["context"]]
        points = [(row["q_alone"], row["expect"] == "sound") for row in rows]
        lines, error = [], 0.0
        for fifth in range(5):
            if inside := [(q, y) for q, y in points if min(int(q * 5), 4) == fifth]:
                mean_q, observed = fmean(q for q, _ in inside), fmean(y for _, y in inside)
                error += abs(mean_q - observed) * len(inside) / len(points)
                span = f"{fifth / 5:.1f} to {(fifth + 1) / 5:.1f}"
                lines.append([span, str(len(inside)), f"{mean_q:.2f}", f"{observed:.2f}"])
        brier = fmean((q - y) ** 2 for q, y in points)
        table = markdown(["Q", "Drafts", "Mean Q", "Share sound"], lines)
        return f"{table}\n\nBrier score {brier:.3f}; expected calibration error {error:.3f}."

    def context(self) -> str:
        lines = []
        for name, rows in (("wrong here", self.bad), ("right here", self.sound)):
            rows = [row for row in rows if row["kind"] == "context"]
            means = [f"{fmean(row[q] for row in rows):.2f}" for q in ("q_without_context", "q")]
            lines.append([name, str(len(rows)), *means])
        return markdown(["Advice", "Drafts", "Mean Q without context", "Mean Q with it"], lines)
