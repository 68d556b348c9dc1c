"""A trial's report as titled tables of text, which the page and the command line both show."""

from collections.abc import Callable

from collab.ratings.layout import Table
from collab.trials.conclusion import total
from collab.trials.enrolling import EXCLUSIONS
from collab.trials.protocol import Endpoint, View, arm_title
from models.metrics.effects import FEWEST_IN_ARM

_FLOW = {
    "randomised": "Randomised",
    "sent_message": "Allocation: was sent a message",
    "no_message": "Allocation: was sent none",
    "erased": "Missing: withdrew, and was erased",
    "left": "Missing: left the trial",
    "lost": "Missing: no outcome in time",
    "awaiting": "Missing: outcome still due",
    "analysed": "Analysed",
}
_CONDUCT = {
    "offered": "Had a suggestion shown",
    "accepted": "Had a suggestion accepted",
    "handed_over": "Is with another clinician",
    "left_with_outcome": "Left the trial after an outcome",
    "outcome_too_late": "Has an outcome only from after the window",
    "other_task": "Had a session of another task",
    "other_weights": "Had suggestions from other weights",
}
_EVENTS = {
    "patients_with_events": "Patients with an event",
    "events": "Events",
    "serious": "Serious",
    "related": "Possibly or probably related",
}


def trial_tables(report: View) -> list[Table]:
    endpoint = Endpoint(**report["protocol"]["endpoint"])
    tables = [_flow(report), _events(report), _conduct(report)]
    if not report["withheld"]:
        tables[:0] = [make(report, endpoint) for make in (_differences, _outcomes, _sensitivity)]
    return [table for table in tables if table.rows]


def _by_arm(title: str, report: View, rows: dict[str, Callable[[View], str]]) -> Table:
    arms = report["arms"]
    header = ["", *(arm_title(arm["policy"]) for arm in arms)]
    return Table(title, header, [[label, *map(cell, arms)] for label, cell in rows.items()])


def _counts(part: str, labels: dict[str, str]) -> dict[str, Callable[[View], str]]:
    def cell(key: str) -> Callable[[View], str]:
        return lambda arm: f"{arm[part][key]:,}"

    return {label: cell(key) for key, label in labels.items()}


def _interval(found: View | None, show: Callable[[float], str]) -> str:
    if found is None:
        return "–"
    return f"{show(found['estimate'])}\n{show(found['low'])} to {show(found['high'])}"


def _pair(comparison: View) -> str:
    return f"{arm_title(comparison['policy'])} − {arm_title(comparison['against'])}"


def _differences(report: View, endpoint: Endpoint) -> Table:
    header = ["Comparison", f"Difference, in {endpoint.unit}", "Interval's level", "p"]
    terms = [term for term, fitted in report["adjusted_for"].items() if fitted]
    notes = [
        f"{endpoint.title}.",
        f"Adjusted for {' and '.join(terms)}." if terms else "There was nothing to adjust for.",
    ]
    table = Table("Differences between the arms", header, notes=notes)
    for each in report["comparisons"]:
        found, name = each["difference"], _pair(each) + " (exploratory)" * (not each["primary"])
        if found is None:
            reason = f"an arm has under {FEWEST_IN_ARM} outcomes, or they do not vary"
            table.rows.append([name, table.undefined("A difference", reason), "–", "–"])
            continue
        p = each["corrected_p"]
        level, shown = f"{100 * each['level']:.4g}%", "<0.001" if p < 0.001 else f"{p:.3f}"
        table.rows.append([name, _interval(found, endpoint.gap), level, shown])
        if not found["adjusted"]:
            notes.append(f"{name} is unadjusted (Newcombe): an arm has few of yes or of no.")
    if len(report["arms"]) > 2:
        notes.append("Against the control, levels and p are corrected for the number of arms.")
    return table


def _outcomes(report: View, endpoint: Endpoint) -> Table:
    def outcome(arm: View) -> str:
        return _mean(arm["outcome"], endpoint.level, spread=not endpoint.binary)

    def baseline(arm: View) -> str:
        return _mean(arm["baseline"], "{:.1f}".format, spread=True)

    return _by_arm("As observed", report, {"PHQ-9 at baseline": baseline, endpoint.label: outcome})


def _mean(described: View, show: Callable[[float], str], spread: bool) -> str:
    if not described["n"]:
        return "–"
    sd = f"SD {show(described['sd'])}, " if spread and described["sd"] is not None else ""
    return f"{show(described['mean'])}\n{sd}n = {described['n']:,}"


def _sensitivity(report: View, endpoint: Endpoint) -> Table:
    checked = [each for each in report["comparisons"] if each["sensitivity"]]
    header = ["The policy's missing outcomes are", *map(_pair, checked)]
    table = Table("If the missing outcomes differ", header)
    if not checked or total(report, "analysed") == report["randomised"]:
        return table
    shift = f"{endpoint.gap(checked[0]['sensitivity']['shift'], '')} {endpoint.unit}"
    labels = {
        "worst": "The worst possible, and the control's the best",
        "worse": f"{shift} worse, and the control's that much better",
        "main": "Like the observed ones (the main analysis)",
        "better": f"{shift} better, and the control's that much worse",
        "best": "The best possible, and the control's the worst",
    }
    for key, label in labels.items():
        found = [each["sensitivity"]["scenarios"].get(key, each["difference"]) for each in checked]
        table.rows.append([label, *(_interval(each, endpoint.gap) for each in found)])
    table.notes.append(
        "Every randomised patient without an outcome is in this, the erased too. "
        "The smaller shift is half a standard deviation."
    )
    return table


def _flow(report: View) -> Table:
    table = _by_arm("Flow of patients", report, _counts("flow", _FLOW))
    reasons = "".join(f" {EXCLUSIONS[why]}: {n:,}." for why, n in report["excluded"].items() if n)
    table.notes += [
        f"New patients while enrolling: {report['assessed']:,}. "
        f"Not randomised: {report['assessed'] - report['randomised']:,}.{reasons}",
        "The missing and the analysed add up to the randomised. "
        "So do the two allocation rows and the erased.",
    ]
    return table


def _events(report: View) -> Table:
    def difference(arm: View) -> str:
        return _interval(arm["adverse_events"].get("difference"), lambda x: f"{100 * x:+z.1f}")

    rows = _counts("flow", {"randomised": "Randomised"}) | _counts("adverse_events", _EVENTS)
    table = _by_arm("Adverse events", report, rows | {"Share, less the control's": difference})
    table.notes.append(
        "Everyone randomised is counted, even after leaving or erasure. The difference is in "
        "percentage points, with a 95% interval. A trial this size can miss a rare harm."
    )
    return table


def _conduct(report: View) -> Table:
    seen = {key: label for key, label in _CONDUCT.items() if total(report, key)}
    table = _by_arm("What happened in the arms", report, _counts("flow", seen))
    table.notes.append("None of this moves a patient to another arm in the analysis.")
    return table
