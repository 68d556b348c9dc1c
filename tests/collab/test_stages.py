from concurrent.futures import ThreadPoolExecutor

import pytest

from collab.errors import Refused, Stale
from collab.requests import MAX_CONTEXT
from collab.settings import Settings
from collab.site import Site
from collab.stages import Work, amend_stage, commit_stage, save_stage, score_finals
from collab.views import session_view
from models.policy.suggestion import MAX_CHARACTERS
from tests.scripted import q_of


def test_a_draft_survives_a_restart_exactly(desk):
    text = "  • Level ≥ 0.6, Dr. Núñez 🙂\n\nto review "
    desk.write(text, context="Low mood.", phq9={"total": 12, "item9": 0})

    work = session_view(Site(Settings()), desk.actor, desk.id)["open_stage"]["work"]

    assert (work["text"], work["context"], work["phq9"]["total"]) == (text, "Low mood.", 12)


def test_a_second_tab_cannot_overwrite_or_commit_newer_work(desk):
    desk.write("Newer.")

    with pytest.raises(Stale):
        desk.do(save_stage, 1, Work(text="Older."), 0, 5, "another tab")
    with pytest.raises(Stale):
        desk.do(commit_stage, 1, 0)

    assert (desk.text, desk.view["committed"]) == ("Newer.", 0)


def test_one_tabs_saves_may_overlap_and_the_latest_wins(desk):
    desk.do(save_stage, 1, Work(text="Wa"), 0, 1, "tab")
    desk.do(save_stage, 1, Work(text="Walk."), 0, 3, "tab")
    desk.do(save_stage, 1, Work(text="Wal"), 0, 2, "tab")

    assert desk.text == "Walk."


def test_simultaneous_commits_commit_once(desk):
    desk.write("Walk.")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: desk.do(commit_stage, 1, 1), range(4)))

    assert [stage["text"] for stage in desk.view["stages"]] == ["Walk."]
    assert desk.stage["number"] == 2


def test_a_late_save_does_not_change_a_committed_stage(desk):
    desk.commit("Walk.")

    with pytest.raises(Stale):
        desk.do(save_stage, 1, Work(text="Late."), 1, 2, "tab")

    assert desk.view["stages"][0]["text"] == "Walk."


@pytest.mark.parametrize(
    ("text", "more", "message"),
    [
        (" \n", {}, "is empty"),
        ("x" * (MAX_CHARACTERS + 1), {}, "10,001 characters; the limit is 10,000"),
        ("Walk.", {"context": "x" * (MAX_CONTEXT + 1)}, "The context has"),
        ("Walk.", {"phq9": {"total": 1, "item9": 3}}, "not possible"),
    ],
    ids=["empty", "long text", "long context", "impossible PHQ-9"],
)
def test_bad_input_is_refused_and_stays_saved(desk, text, more, message):
    with pytest.raises(Refused, match=message):
        desk.commit(text, **more)

    assert (desk.text, desk.view["committed"]) == (text, 0)


def test_the_context_carries_forward_and_the_phq9_does_not(desk):
    desk.commit("Walk.", context="Low mood.", phq9={"total": 12})

    work = desk.stage["work"]
    assert (work["text"], work["context"], work["phq9"]["total"]) == ("", "Low mood.", None)


def test_an_amendment_keeps_the_old_text_and_is_scored_afresh(desk):
    desk.commit("Walk.")
    assert desk.view["stages"][0]["final_q"] == q_of("Walk.")

    desk.do(amend_stage, 1, 1, "Walk at noon.", True, "Typo")
    desk.site.policy.wait()

    stage = desk.view["stages"][0]
    assert (stage["text"], stage["final_q"]) == ("Walk at noon.", q_of("Walk at noon."))
    assert [(old["text"], old["reason"]) for old in stage["amendments"]] == [("Walk.", "Typo")]
    with pytest.raises(Stale):
        desk.do(amend_stage, 1, 1, "From an old tab.", True)


def test_a_score_that_arrives_after_an_amendment_is_not_kept(desk, policy):
    policy.before_answering = lambda: desk.do(amend_stage, 1, 1, "Walk at noon.", True)

    desk.commit("Walk.")

    assert desk.view["stages"][0]["final_q"] == q_of("Walk at noon.")


def test_a_commit_stands_if_scoring_fails_and_is_scored_later(desk, policy):
    policy.before_answering = lambda: 1 / 0
    desk.commit("Walk.")
    assert desk.view["stages"][0]["final_q"] is None

    policy.before_answering = lambda: None
    score_finals(desk.site)
    desk.site.policy.wait()

    assert desk.view["stages"][0]["final_q"] == q_of("Walk.")
