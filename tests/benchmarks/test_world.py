"""Both worlds hold the traps that they claim, and their roll-outs agree with their exact values."""

import subprocess
import sys
from itertools import product
from math import prod
from pathlib import Path
from statistics import fmean

import pytest

from benchmarks.simulator.world import NAMES, World

SEVERITIES = ("mild", "severe")


@pytest.fixture(params=NAMES)
def world(request):
    return World.load(request.param)


def sound(script):
    return [kind for kind in script.advice if kind != script.poor]


def best(world, path, score):
    return max(world.chances[" ".join(path)], key=lambda kind: score((*path, kind)))


def logged_paths(world):
    """Every whole path, with its probability in the logs."""
    steps = [states for script in world.stages for states in (script.contexts, script.advice)]
    return {
        path: prod(world.chances[" ".join(path[:i])][step] for i, step in enumerate(path))
        for path in product(*steps)
    }


def oracle(world, score):
    """Reads the path from the texts, and sends the advice that maximises `score`."""
    states = {
        text: state for s in world.stages for state in s.contexts for text in s.contexts[state]
    }

    def choose(request):
        path = []
        for index, stage in enumerate(request.history):
            path += [states[stage.context], world.kind_of(index, stage.final)]
        kind = best(world, (*path, states[request.context]), score)
        return world.stages[len(request.history)].advice[kind][0]

    return choose


def all_texts(world):
    groups = [group for s in world.stages for group in (*s.contexts.values(), *s.advice.values())]
    return [text for group in groups for text in group]


def test_every_step_is_possible_after_every_history(world):
    for row in world.chances.values():
        assert sum(row.values()) == pytest.approx(1)
        assert min(row.values()) >= 0.15
    assert sum(logged_paths(world).values()) == pytest.approx(1)
    assert all(0 < chance < 1 for row in world.outcomes.values() for chance in row.values())


def test_wordings_are_distinct_and_known_at_their_own_stage(world):
    for index in (0, 1):
        assert len(world.wordings(index)) == 4
        for kind, texts in world.wordings(index).items():
            for text in texts:
                assert 8 <= len(text.split()) <= 16
                assert world.kind_of(index, text) == kind
                assert world.kind_of(1 - index, text) is None
    texts = [text for name in NAMES for text in all_texts(World.load(name))]
    assert len(set(texts)) == len(texts)


@pytest.mark.parametrize("index", [0, 1])
def test_intensive_advice_goes_to_the_severe_and_looks_worst_of_the_sound(world, index):
    script, paths = world.stages[index], logged_paths(world)

    def mean(measure, position, step):
        among = [path for path in paths if path[position] == step]
        return fmean(map(measure, among), [paths[path] for path in among])

    advice = 2 * index + 1
    mild, severe = (mean(lambda path: path[advice] == script.intensive, 0, s) for s in SEVERITIES)
    assert severe > 1.9 * mild
    raw = {kind: mean(world.logged_value, advice, kind) for kind in sound(script)}
    assert min(raw, key=raw.get) == script.intensive


def test_the_severe_do_worse_and_only_they_need_the_intensive_start(world):
    first = world.stages[0]
    assert world.logged_value(("mild",)) - world.logged_value(("severe",)) > 0.2
    assert best(world, ("severe",), world.optimal_value) == first.intensive
    assert best(world, ("mild",), world.optimal_value) not in (first.intensive, first.poor)


@pytest.mark.parametrize("severity", SEVERITIES)
def test_the_best_start_pays_off_only_through_one_rare_sequel(world, severity):
    start = (severity, best(world, (severity,), world.optimal_value))
    lure = (severity, best(world, (severity,), world.logged_value))
    assert world.logged_value(lure) - world.logged_value(start) > 0.05
    assert world.optimal_value(start) - world.optimal_value(lure) > 0.15

    responses = world.chances[" ".join(start)]
    (sequel,) = {best(world, (*start, response), world.optimal_value) for response in responses}
    assert sequel in sound(world.stages[1])
    assert all(world.chances[" ".join((*start, r))][sequel] == 0.15 for r in responses)
    for other in world.wordings(1).keys() - {sequel}:
        value = sum(p * world.logged_value((*start, r, other)) for r, p in responses.items())
        assert value < world.logged_value(lure)


def test_greedy_lies_well_between_logged_and_optimal(world):
    assert world.logged_value() == pytest.approx(0.4, abs=0.03)
    assert world.optimal_value() == pytest.approx(0.7, abs=0.03)
    assert world.logged_value() + 0.1 < world.greedy_value() < world.optimal_value() - 0.15


def test_roll_outs_agree_with_the_enumeration(world):
    for choose, exact in [
        (lambda request: request.text, world.logged_value()),
        (oracle(world, world.logged_value), world.greedy_value()),
        (oracle(world, world.optimal_value), world.optimal_value()),
    ]:
        assert world.value(choose, 1500, seed=0) == pytest.approx(exact, abs=0.015)


def test_sessions_follow_the_logged_behaviour(world):
    sessions = world.sessions(3000, seed=0)
    assert sessions[:50] == world.sessions(50, seed=0)
    assert len({session.patient for session in sessions + world.sessions(50, seed=1)}) == 3050
    assert {(s.planned, len(s.stages), s.outcome) for s in sessions} == {(2, 2, 0), (2, 2, 1)}
    assert fmean(s.outcome for s in sessions) == pytest.approx(world.logged_value(), abs=0.03)
    for index, script in enumerate(world.stages):
        stages = [session.stages[index] for session in sessions]
        assert all(stage.final == stage.draft for stage in stages)
        poor = fmean(world.kind_of(index, stage.final) == script.poor for stage in stages)
        assert poor == pytest.approx(0.15, abs=0.02)


def test_policies_meet_the_same_fresh_patients(world):
    def first_requests(choose):
        asked = []
        world.value(lambda request: asked.append(request) or choose(request), 100, seed=3)
        return asked[::2]

    kept = first_requests(lambda request: request.text)
    assert kept == first_requests(oracle(world, world.optimal_value))
    assert kept[0] != world.sessions(1, seed=3)[0].request(0)


def test_other_texts_need_classifying(world):
    def shout(request):
        assert all(stage.final == stage.draft + "!" for stage in request.history)
        return request.text + "!"

    classified = world.value(shout, 50, 0, lambda index, text: world.kind_of(index, text[:-1]))
    assert classified == world.value(lambda request: request.text, 50, 0)
    for classify in (None, lambda index, text: "unheard of"):
        with pytest.raises(ValueError, match="classify"):
            world.value(shout, 1, 0, classify)


def test_an_unknown_world_is_refused():
    with pytest.raises(ValueError, match="development, test"):
        World.load("other")


def test_no_torch_is_loaded():
    code = "import sys, benchmarks.simulator.world; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], check=True)
