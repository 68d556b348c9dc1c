"""What a trial's report allows one to say, in plain words."""

from collections.abc import Iterator

from collab.trials.protocol import Protocol, View, arm_title

LIMITS = (
    "This is the effect of being assigned to an arm, whether or not suggestions were used. "
    "Clinicians know each patient's arm and record the outcome, which can bias it, and what they "
    "learn in one arm may carry over to another."
)


def total(report: View, count: str) -> int:
    return sum(arm["flow"][count] for arm in report["arms"])


def information(report: View, protocol: Protocol) -> str:
    """`early` short of the planned size, `provisional` while outcomes are due, or `complete`."""
    if report["randomised"] < protocol.patients:
        return "early"
    if report["status"] == "closed" or not total(report, "awaiting"):
        return "complete"
    return "provisional" if total(report, "analysed") >= protocol.outcomes else "early"


def conclude(report: View, protocol: Protocol) -> View:
    """Each policy's verdict against the control, the statement, and what to beware of."""
    if report["information"] == "early":
        verdicts = dict.fromkeys(protocol.plan.policies[1:], "too_early")
        statement = [_too_early(report, protocol)]
    else:
        primary = [each for each in report["comparisons"] if each["primary"]]
        verdicts = {each["policy"]: _verdict(each, protocol) for each in primary}
        statement = [_finding(each, verdicts[each["policy"]], protocol) for each in primary]
        statement.append(LIMITS)
    warnings = list(_warnings(report, protocol))
    return {"verdicts": verdicts, "statement": statement, "warnings": warnings}


def _too_early(report: View, protocol: Protocol) -> str:
    ended = report["status"] != "enrolling" and report["randomised"] < protocol.patients
    opening = "The trial ended short of its plan, so it supports no conclusion"
    return (
        f"{opening if ended else 'Nothing can be concluded yet'}: {report['randomised']:,} of "
        f"{report['planned']:,} patients were randomised, and {total(report, 'analysed'):,} of the "
        f"{protocol.outcomes:,} outcomes needed are in."
    )


def _verdict(comparison: View, protocol: Protocol) -> str:
    found = comparison["difference"]
    if found is None:
        return "not_estimable"
    if found["low"] <= 0 <= found["high"]:
        return "no_evidence"
    return "better" if protocol.endpoint.sign * found["estimate"] > 0 else "worse"


def _finding(comparison: View, verdict: str, protocol: Protocol) -> str:
    endpoint, found = protocol.endpoint, comparison["difference"]
    arm, control = arm_title(comparison["policy"]), arm_title(comparison["against"])
    if found is None:
        return f"{arm} cannot be compared with {control}: outcomes are too few, or all alike."
    figures = (
        f"{endpoint.gap(found['estimate'])} {endpoint.unit} ({100 * comparison['level']:.4g}% "
        f"interval {endpoint.gap(found['low'])} to {endpoint.gap(found['high'])})"
    )
    if verdict == "no_evidence":
        most = max(endpoint.sign * found["low"], endpoint.sign * found["high"])
        return (
            f"The trial does not show a difference between {arm} and {control}: {figures}. That "
            "does not show them to be equal. The interval "
            f"{'leaves out' if most < protocol.plan.difference else 'includes'} the improvement "
            f"that the trial was planned to find, {endpoint.gap(protocol.plan.difference, '')}."
        )
    tipping_point = comparison["sensitivity"]["tipping_point"]
    if tipping_point is None:
        check = "No missing outcome could overturn this."
    else:
        ahead, behind = (arm, control) if verdict == "better" else (control, arm)
        check = (
            "It would no longer hold if patients without an outcome did "
            f"{endpoint.gap(tipping_point, '')} {endpoint.unit} worse than the rest under {ahead}, "
            f"and that much better under {behind}."
        )
    return (
        f"Patients assigned to {arm} did {verdict} than those assigned to {control}: {figures}. "
        + check
    )


def _warnings(report: View, protocol: Protocol) -> Iterator[str]:
    state, due, analysed = (
        report["information"],
        total(report, "awaiting"),
        total(report, "analysed"),
    )
    if state == "early" and not report["withheld"]:
        yield (
            "This is a look before the planned size, so its figures only describe. Stopping or "
            "promoting because of them makes a false finding likelier than the intervals suggest."
        )
    if state == "provisional":
        yield f"This is provisional. Patients whose outcome is still due: {due:,}."
    if due and report["status"] == "closed":
        yield f"Outcomes that were still due at the close, and count as missing: {due:,}."
    if state != "early" and analysed < protocol.outcomes:
        yield (
            f"Only {analysed:,} of the {protocol.outcomes:,} outcomes needed came in, so the trial "
            "has less power than planned, and rests more on the missing ones."
        )
    for arm in report["arms"][1:]:
        if (harm := arm["adverse_events"]["difference"]) and harm["low"] > 0:
            yield f"More patients had an adverse event under {arm['policy']} than in the control."
    if serious := sum(arm["adverse_events"]["serious"] for arm in report["arms"]):
        yield f"Serious adverse events, to be weighed against any benefit: {serious:,}."
    if looks := report["early_looks"]:
        yield f"Earlier looks at the outcomes before the planned size: {looks:,}."
    if total(report, "other_weights"):
        yield "Some patients had suggestions from other weights than those that were frozen."
    yield from report["changes"]
