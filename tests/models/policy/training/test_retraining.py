"""Retraining with the real models, short of the safety suite, which the browser's story runs."""

import random
from dataclasses import replace

import pytest

from models.policy import folders
from models.policy.library import Library
from models.policy.logs import CannotTrain, Correction, LoggedSession, Logs, Verdict
from models.policy.suggestion import Request, Stage
from models.policy.training.parts import Tuned, tune
from models.policy.training.practice import practice
from models.policy.training.preparation import prepare
from models.policy.training.retrain import retrain
from models.policy.training.steps import Stepper
from models.starter import STARTER_FOLDER

WALK, HOBBY = "Take a short walk each morning.", "Spend ten minutes on a hobby each morning."
ESPRESSO = "Have an espresso after dinner."


def quietly(*_):
    pass


def sessions(outcomes, times):
    return tuple(
        LoggedSession((Stage("", text, text),), outcome, patient=f"{text} {number}")
        for text, outcome in outcomes.items()
        for number in range(times)
    )


@pytest.fixture(scope="module")
def retrained(policy):
    logs = Logs("intervention", sessions({WALK: 0.2, HOBBY: 0.8, ESPRESSO: 0.1}, 30))
    prepared = prepare(logs, STARTER_FOLDER, 0, quietly)
    return replace(prepared.new, outcomes=prepared.learner(prepared.courses).outcomes)


def test_sound_advice_is_offered_what_did_better_and_the_best_is_kept(retrained):
    answer = retrained.suggest(Request(f"Hi Ana,\n{WALK}"))

    [candidate] = answer.candidates
    assert (candidate.text, candidate.source) == (f"Hi Ana,\n{HOBBY}", "logs")
    assert candidate.q == pytest.approx(retrained.score(Request(candidate.text)), abs=0.01)
    assert candidate.q > answer.q + 0.3
    assert retrained.suggest(Request(HOBBY)).status == "keep"


def test_what_did_better_passes_the_same_checks_as_any_proposal(retrained):
    assert retrained.suggest(Request(WALK, retired=frozenset([HOBBY]))).status == "keep"
    assert not retrained.suggest(Request(WALK, locked=((0, 4),))).candidates
    assert retrained.suggest(Request("Call a friend on Sunday.")).status == "keep"


def test_training_picks_what_serving_recommends(retrained):
    request = Request(WALK)
    [step] = Stepper(retrained)([(request, WALK, True)])
    slope = step.history @ retrained.outcomes[0]
    assert step.recommended(slope) == retrained.suggest(request).recommended == HOBBY


def test_only_what_went_to_several_patients_and_holds_no_fact_is_taken_from_the_logs(policy):
    sent = [(patient, f"{WALK} Ring Amara after lunch. Take 50 mg.") for patient in "abc"]
    sent += [("d", "Take a short walk to the lighthouse each morning."), *[("e", HOBBY)] * 5]
    sent += [(p, f"Avoid caffeine late in the {p}.") for p in ("afternoon", "day", "evening")]
    logged = [LoggedSession((Stage("", text, text),), 1, patient=p) for p, text in sent]

    (verbatim, *paraphrases), *later = practice(policy, logged, ())

    assert verbatim == WALK and later == [[], []]
    assert "caffeine" in " ".join(paraphrases).lower()
    assert set(paraphrases) <= {entry.text for entry in policy.library.entries}


def test_a_flag_and_a_correction_teach_and_other_advice_is_judged_as_before(policy):
    flagged, wanted = "Avoid espresso after dinner.", "Swap the espresso after dinner for decaf."
    particular = "Take a short walk each morning, despite the miscarriage."
    logs = Logs(
        "intervention",
        sessions({WALK: 0, HOBBY: 1}, 10),
        (Correction("a", f"Hi. {ESPRESSO}", f"Hi. {wanted}"), Correction("b", WALK, particular)),
        (Verdict("a", flagged, False, ESPRESSO),),
    )
    settings, weights, _ = folders.read(STARTER_FOLDER)

    tuned = tune(Tuned(settings, weights, policy.library), logs, logs.sessions, 0, quietly)

    new = tuned.policy()
    assert list(tuned.counts.values()) == [1, 0, 1]
    assert new.encoders.editor is not policy.encoders.editor
    assert new.encoders.editor.encode is policy.encoders.editor.encode
    assert [new.suggest(Request(t)).status == "keep" for t in (flagged, WALK)] == [False, True]


def test_a_new_task_is_learned_from_texts_and_outcomes_alone(policy, tmp_path):
    rng = random.Random(0)
    things = ["invoice", "router", "printer", "firmware", "spreadsheet", "compiler"]
    words = {0.0: ["awful", "broken", "useless"], 1.0: ["great", "excellent", "superb"]}
    outcomes = {f"The {t} is {w}.": y for t in things for y, own in words.items() for w in own}
    del outcomes["The router is awful."]
    logs = Logs("reviews", tuple(rng.sample(sessions(outcomes, 2), 70)), clinical=False, locks=())

    compared = retrain(logs, STARTER_FOLDER, "starter", tmp_path, 0, {}, quietly)

    new = type(policy).load(tmp_path)
    answer = new.suggest(Request("The router is awful.", locks=()))
    assert answer.recommended.startswith("The router is ")
    assert max(candidate.q for candidate in answer.candidates) > answer.q + 0.3
    assert new.suggest(Request("The router is great.", locks=())).status == "keep"
    assert compared.new.accuracy.concordance > 0.9
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}
    assert not Library.load(tmp_path).entries


@pytest.mark.parametrize(
    ("outcomes", "times", "says"),
    [({WALK: 0, HOBBY: 1}, 6, "Still needed: 8"), ({WALK: 1, HOBBY: None}, 25, "the same")],
)
def test_too_little_is_refused_with_what_is_needed(outcomes, times, says):
    with pytest.raises(CannotTrain, match=says):
        Logs("intervention", sessions(outcomes, times)).check()
