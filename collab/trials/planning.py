"""From a researcher's plan to a protocol, with its sample size."""

from math import ceil

from collab.access import Actor, require
from collab.errors import Refused
from collab.library import site_library
from collab.names import name_key
from collab.policies import MOST_LOADED, NO_POLICY
from collab.policies.registry import fit_to_serve
from collab.site import Site
from collab.tasks import definition, find_task
from collab.trials.protocol import Endpoint, FrozenArm, Plan, Protocol, arm_title
from models.metrics import power
from models.metrics.effects import FEWEST_IN_GROUP, FEWEST_OF_EACH

MOST_POLICIES = MOST_LOADED - 1
"""The active policy must stay loaded beside them."""
LONGEST_FOLLOW_UP = 3650


def plan_trial(site: Site, actor: Actor, plan: Plan) -> Protocol:
    """What starting this plan now would freeze. Nothing is stored."""
    require(actor, "admin", "researcher")
    with site.database.read() as db:
        task, library = definition(find_task(db, plan.task)), site_library(db)
    arms = _arms(site, plan.policies, task.name)
    plan = plan.model_copy(update={"task": task.name, "policies": [arm.policy for arm in arms]})
    _check_ranges(plan)
    endpoint, alpha_each = Endpoint.of(task, plan.outcome), plan.alpha / (len(arms) - 1)
    outcomes = (_for_rates if endpoint.binary else _for_scores)(plan, endpoint, alpha_each)
    if outcomes == power.MOST:
        raise Refused(
            f"That takes over {power.MOST:,} patients in each arm. Plan for a larger difference."
        )
    protocol = Protocol(
        plan=plan,
        endpoint=endpoint,
        arms=arms,
        library_version=library.version,
        alpha_each=alpha_each,
        outcomes_per_arm=outcomes,
        patients=len(arms) * ceil(round(outcomes / (1 - plan.missing), 6)),
        in_words={},
    )
    return protocol.model_copy(update={"in_words": _in_words(protocol)})


def _arms(site: Site, names: list[str], task: str) -> list[FrozenArm]:
    keys = [name_key(name) for name in names]
    if len(set(keys)) < max(len(keys), 2):
        raise Refused(f"Choose two or more different arms. `{NO_POLICY}` is no suggestions.")
    policies = [name.strip() for name in names if name_key(name) != NO_POLICY]
    if len(policies) > MOST_POLICIES:
        raise Refused(f"A trial can have {MOST_POLICIES} policies at most, and no suggestions.")
    found = [fit_to_serve(site, name, task) for name in policies]
    return [FrozenArm(policy=NO_POLICY)] * (NO_POLICY in keys) + [
        FrozenArm(policy=f.name, fingerprint=f.fingerprint, settings=f.description.get("settings"))
        for f in found
    ]


def _check_ranges(plan: Plan) -> None:
    for what, value, low, high in (
        ("power", plan.power, 0.5, 0.999),
        ("significance level", plan.alpha, 0.001, 0.2),
        ("share of missing outcomes", plan.missing, 0, 0.8),
    ):
        if not low <= value <= high:
            raise Refused(f"The {what} must be from {low} to {high} ({_pc(low)} to {_pc(high)}).")
    if not 1 <= plan.follow_up_days <= LONGEST_FOLLOW_UP:
        raise Refused(f"Follow patients for 1 to {LONGEST_FOLLOW_UP:,} days.")
    if not plan.difference > 0:
        raise Refused("Give the improvement to detect as a number above 0, even for a fall.")


def _for_rates(plan: Plan, endpoint: Endpoint, alpha: float) -> int:
    if plan.sd is not None:
        raise Refused("This outcome is yes or no: give the control's rate, not a deviation.")
    treated = round(plan.control_rate + endpoint.sign * plan.difference, 9)
    if not (0 < plan.control_rate < 1 and 0 < treated < 1):
        raise Refused(
            "The control's rate must lie between 0 and 1 (0% and 100%), both as it is and "
            "with the improvement."
        )
    return power.size_for_rates(plan.control_rate, treated, alpha, plan.power)


def _for_scores(plan: Plan, endpoint: Endpoint, alpha: float) -> int:
    width = endpoint.highest - endpoint.lowest
    if plan.sd is None or not 0 < plan.sd <= width / 2:
        raise Refused(f"Give the score's standard deviation: above 0, and at most {width / 2:g}.")
    if plan.difference > width:
        raise Refused(f"The improvement cannot be more than the score's range, {width:g}.")
    return power.size_for_means(plan.difference, plan.sd, alpha, plan.power)


def _in_words(protocol: Protocol) -> dict[str, str]:
    plan, endpoint = protocol.plan, protocol.endpoint
    control, *others = map(arm_title, plan.policies)
    change = "rise" if endpoint.higher_is_better else "fall"
    if endpoint.binary:
        treated = plan.control_rate + endpoint.sign * plan.difference
        target = f"a {change} from {_pc(plan.control_rate)} to {_pc(treated)}"
    else:
        target = (
            f"a {change} of {plan.difference:g} points, with a standard deviation of {plan.sd:g}"
        )
    several = (
        f" The {_pc(plan.alpha)} is shared among these {len(others)} comparisons (Bonferroni), so "
        "their intervals hold together. Comparisons between the other arms are exploratory."
    )
    sparse = f" If an arm has under {FEWEST_OF_EACH} of yes or of no, Newcombe's, unadjusted."
    return {
        "Outcome": f"{endpoint.title}. One for each patient: the last observed within "
        f"{plan.follow_up_days} days of randomisation, in any of their sessions of the task "
        f"{plan.task}.",
        "Sample size": f"{protocol.patients:,} patients. {protocol.outcomes_per_arm:,} outcomes in "
        f"each arm give at least {_pc(plan.power)} power for {target}, at a two-sided "
        f"{_pc(protocol.alpha_each)}, and {_pc(plan.missing)} of outcomes may be missing.",
        "Assignment": "New patients who consent, each once, with a probability of "
        f"1/{len(plan.policies)} for each arm, in concealed permuted blocks of random sizes within "
        "each clinician.",
        "Comparisons": f"{' and '.join(others)} against {control}." + several * (len(others) > 1),
        "Analysis": "Intention to treat. Least squares on the arm, the PHQ-9 total at the first "
        "stage (the mean and an indicator where it was not taken) and the clinician who enrolled "
        f"the patient (pooling those with under {FEWEST_IN_GROUP} outcomes), with robust HC2 "
        f"intervals.{sparse * endpoint.binary} No stopping early for benefit.",
        "Missing outcomes": "Taken as missing at random, given those terms. A sensitivity check "
        "shifts them against and for each finding, as far as the scale allows.",
    }


def _pc(share: float) -> str:
    return f"{100 * share:.3g}%"
