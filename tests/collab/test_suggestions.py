from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collab import library
from collab.access import COMMAND_LINE
from collab.diff import word_diff
from collab.errors import PolicyUnavailable, Refused, Stale
from collab.policies.runner import PolicyRunner
from collab.requests import MAX_CONTEXT
from collab.sessions import set_caution
from collab.suggestions import accept, ask, flag_candidate, keep_draft, undo
from models.policy.suggestion import LibraryEntry, Stage
from tests.scripted import DECAF, ESPRESSO, NAP, SHORT_NAP, TEA, q_of


def test_asking_changes_nothing_until_a_candidate_is_accepted(desk):
    shown = desk.ask(ESPRESSO)["candidates"]
    assert desk.text == ESPRESSO
    assert [c["recommended"] for c in shown] == [False, True, False]
    assert [c["from_library"] for c in shown] == [False, False, True]

    desk.on_round(accept, 1)
    desk.commit()

    stage = desk.view["stages"][0]
    assert (stage["text"], stage["draft_q"], stage["final_q"]) == (TEA, q_of(ESPRESSO), q_of(TEA))


def test_sentences_are_accepted_one_by_one_and_the_rest_stays_exact(desk):
    desk.ask(f"🙂 Hello.\n• {NAP}  ≥ ½ µg.\n• {ESPRESSO}\n")
    nap, espresso = (
        part["sentence"] for part in desk.stage["round"]["candidates"][0]["parts"] if "diff" in part
    )

    desk.on_round(accept, 1, sentence=espresso)
    desk.on_round(accept, 1, sentence=nap)
    desk.on_round(accept, 0, sentence=espresso)

    assert desk.text == f"🙂 Hello.\n• {SHORT_NAP}  ≥ ½ µg.\n• {DECAF}\n"
    assert not any(candidate["in_use"] for candidate in desk.stage["round"]["candidates"])


def test_undo_and_redo_lose_no_typing(desk):
    desk.ask(ESPRESSO)
    desk.on_round(accept, 1, then_edit=True)
    desk.write(f"{TEA} Enjoy it.")

    desk.on_stage(undo)
    assert desk.text == ESPRESSO
    assert desk.stage["round"]["untouched"]
    desk.on_stage(undo, redo=True)
    assert desk.text == f"{TEA} Enjoy it."

    desk.on_stage(undo)
    desk.write("Something new.")
    with pytest.raises(Refused, match="nothing to redo"):
        desk.on_stage(undo, redo=True)


@pytest.mark.parametrize(
    "change",
    [
        lambda desk: desk.write(f"{ESPRESSO} And more."),
        lambda desk: desk.write(ESPRESSO, context="Pregnant."),
        lambda desk: desk.write(ESPRESSO, locked=[ESPRESSO]),
        lambda desk: desk.do(set_caution, "mania", True),
    ],
    ids=["text", "context", "lock", "caution"],
)
def test_a_round_cannot_be_accepted_once_anything_it_saw_has_changed(desk, change):
    round_id = desk.ask(ESPRESSO)["id"]
    change(desk)

    with pytest.raises(Stale):
        desk.on_stage(accept, round_id, 0)

    assert desk.text.startswith(ESPRESSO)
    assert desk.stage["round"] is None


def test_typing_while_the_model_thinks_is_kept_and_the_round_is_logged(desk, policy, exported):
    policy.before_answering = lambda: desk.write("Newer words.")

    assert desk.ask(ESPRESSO) is None

    assert desk.text == "Newer words."
    assert [r["shown"] for r in exported()[0]["stages"][0]["rounds"]] == [False]


def test_asking_again_uses_the_current_text_and_a_new_seed_and_keeps_the_draft(desk, exported):
    desk.ask(ESPRESSO)
    desk.on_round(accept, 1)
    desk.ask()
    desk.on_round(keep_draft)
    desk.commit()

    stage = exported()[0]["stages"][0]
    assert [(r["text"], r["seed"]) for r in stage["rounds"]] == [(ESPRESSO, 0), (TEA, 1)]
    assert [(d["kind"], d["round"]) for d in stage["decisions"]] == [("accept", 0), ("keep", 1)]
    assert (stage["draft"], stage["final"]) == (ESPRESSO, TEA)


@pytest.mark.parametrize("drafts", [[ESPRESSO], [ESPRESSO, f"{TEA} {NAP}"]], ids=["one", "two"])
def test_a_final_is_scored_in_the_state_of_the_round_that_offered_it(
    desk, policy, exported, drafts
):
    for draft in drafts:
        desk.ask(draft, context="Tired.")
        desk.on_round(accept, 1)
    final = desk.text

    desk.commit()

    asked = policy.requests[-1]
    assert policy.scored == [replace(asked, text=final, draft=asked.text, seed=0)]
    assert "draft" not in exported()[0]["stages"][0]["rounds"][-1]


def test_the_draft_is_the_text_whose_suggestion_was_accepted(desk, exported):
    desk.ask(ESPRESSO)
    desk.ask(NAP)
    desk.write(ESPRESSO)

    desk.on_round(accept, 1)

    assert exported()[0]["stages"][0]["draft"] == ESPRESSO


def test_a_flagged_candidate_cannot_be_accepted_in_any_round(desk):
    desk.ask(ESPRESSO)
    desk.on_round(flag_candidate, 1, "Interacts with her tablets.")

    assert [c["flagged"] for c in desk.ask()["candidates"]] == [False, True, False]
    with pytest.raises(Refused, match="flagged as harmful"):
        desk.on_round(accept, 1)


def test_the_policy_is_told_all_that_is_known(site, open_desk, policy):
    desk = open_desk("P07", 4)
    library.add_entry(site, COMMAND_LINE, "Sit by a window.", "Keep the curtains shut.")
    library.add_entry(site, COMMAND_LINE, "Dance a little.")
    library.retire_entry(site, COMMAND_LINE, "Dance a little.")
    desk.do(set_caution, "falls", True)
    desk.commit("Walk.", context="Tired.", phq9={"answers": [1] * 8 + [0]})
    desk.commit("Swim.", sent=False)

    desk.ask(f"🙂 {NAP}", phq9={"answers": [0, 2, 3, 1, 1, 1, 1, 1, 0]}, locked=[NAP])

    request = policy.requests[-1]
    assert request.context == "Tired.\nPHQ-9 total 10.\nWorsened most: sleep."
    assert request.history == (
        Stage("Tired.\nPHQ-9 total 8.", "Walk.", "Walk."),
        Stage("Tired.", "Swim.", ""),
    )
    assert (request.stages, request.cautions) == (4, ("falls",))
    assert request.locked == ((2, 2 + len(NAP)),)
    assert request.library == (LibraryEntry("Sit by a window.", "Keep the curtains shut."),)
    assert request.retired == {"Dance a little."}


def test_the_longest_context_still_has_room_for_the_phq9(desk):
    desk.commit("Walk.", phq9={"answers": [3] * 8 + [0]})

    assert desk.ask(ESPRESSO, context="x" * MAX_CONTEXT, phq9={"answers": [3] * 9})["candidates"]


def test_a_failing_model_logs_no_text_and_the_stage_can_be_committed(desk, policy, caplog):
    def fail():
        raise RuntimeError(policy.requests[-1].text)

    policy.before_answering = fail
    with pytest.raises(PolicyUnavailable, match="still write and commit"):
        desk.ask(ESPRESSO)
    desk.commit()

    assert desk.view["stages"][0]["text"] == ESPRESSO
    assert "RuntimeError" in caplog.text
    assert "espresso" not in caplog.text


def test_asking_retries_a_load_that_failed(desk, site, policy):
    attempts = [policy, None, None]

    def load(name):
        if loaded := attempts.pop():
            return loaded
        raise Refused("No network.")

    site.policy = PolicyRunner(load, site.policy.usual)
    site.policy.start()
    desk.commit("Walk.")
    assert site.policy.state_of("starter") == "failed"

    with pytest.raises(PolicyUnavailable, match="No network. You can still write"):
        desk.ask(ESPRESSO)
    desk.on_stage(ask)
    site.policy.wait()

    assert desk.stage["round"]["status"] == "suggested"
    assert desk.view["stages"][0]["final_q"] == q_of("Walk.")


def test_a_diff_marks_whole_phrases():
    assert word_diff(ESPRESSO, TEA) == [
        ("same", "Have "),
        ("removed", "an espresso"),
        ("added", "a herbal tea"),
        ("same", " after dinner."),
    ]


@given(st.text("ab é🙂'.\n-"), st.text("ab é🙂'.\n-"))
def test_a_diff_spells_both_texts(before, after):
    pieces = word_diff(before, after)

    assert "".join(text for kind, text in pieces if kind != "added") == before
    assert "".join(text for kind, text in pieces if kind != "removed") == after
