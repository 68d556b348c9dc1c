"""`python -m benchmarks.simulator`: is the retrained policy causal and multi-stage?"""

import random
from statistics import fmean, stdev

import typer
from tqdm import trange

from benchmarks.simulator.bench import Bench, shuffled
from benchmarks.simulator.world import World
from models.policy.logs import LoggedSession
from models.policy.policy import Policy
from models.policy.training.report import verdict_of
from models.starter import STARTER_FOLDER

REPLICATED = 1000
"""Sessions in each replication."""


def true_values(bench: Bench, logs: list[list[LoggedSession]]) -> None:
    learners = {
        "A classifier that ignores history": bench.without_history,
        "Greedy at each stage": bench.greedy,
        "Ours": bench.ours,
    }
    logged, optimal = bench.world.logged_value(), bench.world.optimal_value()
    values = {"Logged behaviour": [logged], "The starter": [bench.true_value(None)]}
    for seed, courses in enumerate(map(bench.courses, logs)):
        for name, learner in learners.items():
            values.setdefault(name, []).append(bench.true_value(learner(courses, seed)))
    values["Optimum"] = [optimal]
    print("| Policy | True value | Range over seeds | Regret | Gap closed |\n|---|---|---|---|---|")
    for name, own in values.items():
        mean, spread = fmean(own), f"{min(own):.3f} to {max(own):.3f}" if len(own) > 1 else ""
        closed = (mean - logged) / (optimal - logged)
        print(
            f"| {name} | {mean:.3f} | {spread} | {optimal - mean:.3f} | {closed:.0%} |", flush=True
        )


def replicate(bench: Bench, pool: list[LoggedSession], replications: int) -> None:
    errors, covered, widths, claims, false_claims = [], [], [], [], []
    for seed in trange(replications, mininterval=30):
        rng = random.Random(seed)
        drawn = enumerate(rng.choices(pool, k=REPLICATED))
        courses = bench.courses([bench.redrawn(row, f"{seed} {n}", rng) for n, row in drawn])
        learned = bench.learner(seed)(courses)
        truth, estimate = bench.true_value(learned.outcomes), learned.new
        assert estimate
        errors.append(estimate.value - truth)
        covered.append(estimate.low <= truth <= estimate.high)
        widths.append(estimate.high - estimate.low)
        claims.append(verdict_of(learned)[0] == "better")
        false_claims.append(verdict_of(bench.learner(seed)(shuffled(courses, rng)))[0] == "better")
    error = stdev(errors) / replications**0.5
    print(f"\n| Over {replications} replications | Result |\n|---|---|")
    print(f"| Bias of the estimated value | {fmean(errors):+.3f} (standard error {error:.3f}) |")
    print(f"| Coverage of its 95% interval | {fmean(covered):.0%} |")
    print(f"| Mean width of the interval | {fmean(widths):.2f} |")
    print(f"| Found better than the starter | {fmean(claims):.0%} |")
    print(f"| The same with shuffled outcomes | {fmean(false_claims):.0%} |")


def main(
    world: str = "test", sessions: int = 8000, seeds: int = 5, replications: int = 100
) -> None:
    bench = Bench(World.load(world), Policy.load(STARTER_FOLDER))
    logs = [bench.world.sessions(sessions, seed) for seed in range(seeds)]
    for size in dict.fromkeys((sessions, REPLICATED)):
        print(f"\nFrom {size:,} sessions:\n")
        true_values(bench, [own[:size] for own in logs])
    if replications:
        replicate(bench, logs[0], replications)


if __name__ == "__main__":
    typer.run(main)
