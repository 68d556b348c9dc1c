"""A policy's comparison as text, for the command line."""

from models.policy.comparison import Comparison, Estimate

VERDICTS = {"better": "better", "worse": "worse", "no_evidence": "no evidence of a difference"}
_MEASURES = {
    "squared_error": "Squared error of Q",
    "concordance": "Concordance of Q",
    "calibration_error": "Calibration error of Q",
}


def comparison_text(comparison: Comparison, name: str) -> str:
    base, safety = comparison.base, comparison.safety
    old, new = comparison.old, comparison.new
    lines = [f"{name} against {base}: {VERDICTS[comparison.verdict]}.", comparison.summary, ""]
    lines += [f"{label}: {count:,}" for label, count in comparison.counts.items()]

    rows = [("On held-out patients", base, name)]
    for key, label in _MEASURES.items():
        before, after = (_number(getattr(side.accuracy, key, None)) for side in (old, new))
        rows.append((label, before, after))
    rows.append(("Estimated value (95%)", _estimate(old.value), _estimate(new.value)))
    width = max(len(row[1]) for row in rows)
    lines += ["", *(f"{label:<24}{before:<{width}}  {after}" for label, before, after in rows)]
    lines += [
        f"Difference in value: {_estimate(comparison.difference)}",
        f"Mean logged outcome: {_number(comparison.logged_value)}",
        f"Squared error of always predicting the mean: {_number(comparison.constant_error)}",
        "",
        "A value is model-based, if every suggestion were accepted. It assumes:",
        *(f"  - {assumption}" for assumption in comparison.assumptions),
        "",
        f"Safety suite: {safety.cases - len(safety.failures)} of {safety.cases} cases passed."
        if safety.cases
        else "Safety suite: it has no case for this task.",
        *(f"  FAILED {failure.case}: {failure.detail}" for failure in safety.failures),
    ]
    for example in comparison.examples:
        lines += ["", f"Draft: {example.draft}"]
        lines += [f"  Context: {example.context}"] if example.context else []
        lines += [f"  {base}: {example.base}", f"  {name}: {example.new}"]
    return "\n".join(lines)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _estimate(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    return f"{estimate.value:.3f} ({estimate.low:.3f} to {estimate.high:.3f})"
