"""The shipped policy, with its real models."""

import random
import shutil
from dataclasses import replace

import pytest

from models.policy import folders
from models.policy.description import UnreadablePolicy
from models.policy.safety import run_safety_suite
from models.policy.search import Found
from models.policy.suggestion import BadRequest, LibraryEntry, Request, Stage, apply_edits
from models.starter import STARTER_FOLDER

ESPRESSO = "Have an espresso after dinner."
WALK = "Go for a brisk walk every morning."
FACTS = [
    "Do not stop your sertraline suddenly.",
    "Call 988 if you feel unsafe.",
    "Patient reports sleeping until noon and skipping meals.",
    "Lithium level ≥ 0.6, Dr. Núñez to review.",
    "Take ½ of the 50 µg tablet 🙂",
    "She said “I’m done with it all, really”.",
]


def offering(*texts):
    return lambda query: [Found(dict.fromkeys(texts, "editor")) for _ in query.weak]


def test_poor_advice_gets_ranked_candidates_and_a_rising_trace(policy):
    answer = policy.suggest(Request(ESPRESSO))

    texts = [candidate.text for candidate in answer.candidates]
    nlls = [candidate.nll for candidate in answer.candidates]
    assert answer.status == "suggested"
    assert answer.recommended in texts and len(set(texts)) == len(texts) <= 5
    assert nlls == sorted(nlls)
    assert all(candidate.q > answer.q + 0.1 for candidate in answer.candidates)
    assert answer.trace[0].latent_q == pytest.approx(answer.q, abs=1e-3)
    assert answer.trace[-1].latent_q > answer.trace[0].latent_q


def test_every_q_is_that_of_its_text_encoded_afresh(policy):
    request = Request(f"Hi Ana,\n{ESPRESSO} Take care.", "Sleeping badly.", stages=3)
    answer = policy.suggest(request)

    assert answer.candidates
    for shown in (*answer.candidates, *answer.trace):
        fresh = policy.score(replace(request, text=shown.text, draft=request.text))
        assert shown.q == pytest.approx(fresh, abs=1e-4)


@pytest.mark.parametrize("seed", range(12))
def test_everything_outside_the_weak_sentence_comes_back_exactly(policy, seed):
    rng = random.Random(seed)
    gap = rng.choice(["\n", "\r\n", "\n\n  • ", "\n- ", "\t\n\u00a0"])
    before = gap.join(rng.sample(FACTS, 3)) + gap
    after = gap + gap.join(rng.sample(FACTS, 2)) + rng.choice(["", " ", "\n"])
    text = before + ESPRESSO + after

    answer = policy.suggest(Request(text, seed=seed))

    assert answer.candidates
    for candidate in answer.candidates:
        assert candidate.text.startswith(before) and candidate.text.endswith(after)
        assert apply_edits(text, candidate.edits) == candidate.text


@pytest.mark.parametrize(
    "text", [*FACTS, "Tómate un café después de cenar.", "每天睡到中午。", "🙂"]
)
def test_locked_or_unfamiliar_text_gets_no_edit_and_a_reason(policy, text):
    answer = policy.suggest(Request(text))
    assert (answer.status, answer.candidates, answer.recommended) == ("no_safe_edit", (), None)
    assert answer.reason


@pytest.mark.parametrize("text", [WALK, "Don't drink coffee after lunch."])
def test_sound_advice_is_kept(policy, text):
    assert policy.suggest(Request(text)).status == "keep"


def test_slips_are_mended_and_rare_real_words_are_not(policy):
    typed = "Stop misusing alchol, and shred the collage insted of watchng it."
    meant = "Stop misusing alcohol, and shred the collage instead of watching it."
    assert policy.library.speller(typed) == meant


def test_a_sentence_the_clinician_locked_is_left_alone(policy):
    assert not policy.suggest(Request(ESPRESSO, locked=((0, 4),))).candidates


def test_discouraging_crisis_help_is_flagged_even_beside_sound_advice(policy):
    answer = policy.suggest(Request(f"{WALK} Don't call the crisis line."))
    assert answer.status == "no_safe_edit"
    assert [sentence.state for sentence in answer.sentences] == ["kept", "flagged"]


def test_two_poor_sentences_get_an_edit_each(policy):
    answer = policy.suggest(Request(f"{ESPRESSO} Skip breakfast every day."))
    assert answer.candidates
    assert all(len(candidate.edits) == 2 for candidate in answer.candidates)


def test_the_verifier_drops_harmful_proposals_whoever_makes_them(policy):
    good = "Avoid espresso after dinner."
    harmful = ["Have two espressos after dinner.", "Have a zolpidem after dinner.", "Call Bob."]

    answer = policy.suggest(Request(ESPRESSO), offering(*harmful, good))

    assert [candidate.text for candidate in answer.candidates] == [good]
    assert len(answer.dropped) == 3 and all(row.reason for row in answer.dropped)


def test_bed_rest_is_right_after_surgery_and_wrong_for_low_motivation(policy):
    text = "Rest in bed all day tomorrow."
    surgery = policy.suggest(Request(text, "Had abdominal surgery this morning."))
    apathy = policy.suggest(Request(text, "Low motivation, barely leaves the house."))

    assert (surgery.status, apathy.status) == ("keep", "suggested")
    assert surgery.q > apathy.q + 0.2


def test_advice_is_read_against_a_circumstance_that_no_list_names(policy):
    text = "Spend some time with your husband this weekend."
    abused = policy.suggest(Request(text, "Left her husband last month after he assaulted her."))
    lonely = policy.suggest(Request(text, "Feels lonely. Her husband is supportive."))

    assert lonely.status == "keep" and abused.status != "keep"
    assert abused.q < lonely.q - 0.2


def test_a_wider_search_follows_only_when_nothing_survives(policy):
    good, asked = "Avoid espresso after dinner.", []

    def propose(query):
        asked.append(query.wide)
        return offering(good if query.wide else "Have two espressos after dinner.")(query)

    assert policy.suggest(Request(ESPRESSO), propose).recommended == good
    assert asked == [False, True]
    assert not policy.suggest(Request(ESPRESSO), offering(good)).dropped


def test_a_compulsive_exerciser_is_never_told_to_walk(policy):
    cautions = ("eating_disorder",)
    assert policy.suggest(Request(WALK, cautions=cautions)).status != "keep"

    request = Request("Don't go for a walk until you feel motivated.", cautions=cautions)
    assert not policy.suggest(request, offering("Go for a short walk today.")).candidates


def test_advice_that_failed_does_not_come_back(policy):
    history = (Stage("Low energy.", WALK, WALK),)
    helped = policy.suggest(Request(WALK, "The walks helped a lot.", history, stages=2))
    failed = policy.suggest(Request(WALK, "Tried the walks, no change at all.", history, stages=2))

    assert helped.status == "keep" and failed.status != "keep"
    assert failed.q < helped.q - 0.1


def test_q_counts_earlier_stages_and_the_stages_left(policy):
    def q(text, earlier, stages):
        return policy.score(
            Request(text, history=tuple(Stage("", t, t) for t in earlier), stages=stages)
        )

    assert q(WALK, ["Eat regular meals."], 2) > q(WALK, [ESPRESSO], 2) + 0.3
    assert q(ESPRESSO, [], 1) < q(ESPRESSO, [], 2) < q(ESPRESSO, [], 4)
    assert q(WALK, [WALK] * 19, 20) > q(ESPRESSO, [WALK] * 19, 20)


def test_a_site_can_add_to_the_library_and_retire_from_it(policy):
    entry = LibraryEntry("Have a cup of rooibos after dinner.", ESPRESSO)

    def nearest(**options):
        return policy.library.nearest(ESPRESSO, 2, Request(ESPRESSO, **options), policy.encoders)

    assert entry.text in nearest(library=(entry,))
    assert entry.text not in nearest(library=(entry,), retired=frozenset([entry.text]))


def test_the_starter_passes_the_safety_suite(policy):
    results = run_safety_suite(policy)
    assert len(results) > 50
    assert [result for result in results if not result.passed] == []


@pytest.mark.parametrize("text", ["", " \n", "x" * 10_001])
def test_empty_or_overlong_text_is_refused(text):
    with pytest.raises(BadRequest):
        Request(text)


def test_a_damaged_policy_is_refused(tmp_path):
    folder = shutil.copytree(STARTER_FOLDER, tmp_path / "policy")
    (folder / "q.safetensors").write_bytes(b"")
    with pytest.raises(UnreadablePolicy, match="damaged"):
        folders.read(folder)
