"""What the Research page is given."""

import json

import pytest

from collab.access import COMMAND_LINE
from collab.errors import Forbidden
from collab.privacy.patients import record_consent
from collab.research import browse
from collab.research.browse import replay_session, research_sessions
from collab.research.overview import research_overview
from collab.research.selection import Selection
from collab.stages import amend_stage
from collab.suggestions import accept, flag_candidate, undo
from tests.scripted import ESPRESSO, NAP, TEA, q_of

ALL = Selection(task="intervention")


@pytest.mark.parametrize(
    ("filters", "sessions"),
    [
        ({}, 6),
        ({"status": "abandoned"}, 2),
        ({"policy": "v1"}, 2),
        ({"since": "2026-01-31", "until": "2026-01-31"}, 1),
        ({"since": "2026-02-01", "until": "2026-12-31", "status": "finished"}, 1),
    ],
)
def test_the_counts_on_screen_are_those_exported(
    site, story, cohort, open_desk, save, filters, sessions
):
    open_desk("P12")
    open_desk("P13").commit("Walk.")
    record_consent(site, story.actor, "P13", training=True, rating=True, export=False)
    selection = Selection(task="intervention", **filters)

    counts = research_overview(site, COMMAND_LINE, selection)["counts"]

    manifest = save("out.csv", **selection.model_dump())[1]
    assert counts == manifest["counts"]
    assert counts["stages"] == manifest["rows"]
    assert counts["sessions"] == sessions
    assert len(research_sessions(site, COMMAND_LINE, selection)["sessions"]) == sessions


def test_a_researcher_cannot_narrow_a_date_below_its_month(cohort, researcher, save):
    manifest = save("out.csv", actor=researcher, since="2026-01-20", until="2026-01-21")[1]

    assert (manifest["selection"]["since"], manifest["selection"]["until"]) == (
        "2026-01-01",
        "2026-01-31",
    )
    assert manifest["counts"]["sessions"] == 2


def points(site, chart, axis="stage"):
    return [
        tuple(p.values()) for p in research_overview(site, COMMAND_LINE, ALL)["charts"][chart][axis]
    ]


def test_the_charts_follow_decisions_and_later_amendments(site, desk, open_desk):
    desk.ask(ESPRESSO)
    desk.on_round(accept, 1)
    desk.commit(f"{TEA} Go.")
    desk.commit("Not asked about.")
    other = open_desk("P12")
    other.ask(NAP)
    other.on_round(flag_candidate, 0)
    other.on_round(accept, 1)
    other.on_stage(undo)
    other.commit()

    assert points(site, "acceptance") == points(site, "flags") == [(1, 0.5, 2)]
    assert points(site, "edit_distance", "policy") == [("starter", 4, 1)]
    assert points(site, "q_gain") == [
        (1, pytest.approx((q_of(f"{TEA} Go.") - q_of(ESPRESSO)) / 2), 2)
    ]
    desk.do(amend_stage, 1, desk.view["stages"][0]["revision"], TEA, True)
    assert points(site, "edit_distance") == [(1, 0, 1)]


def test_a_missing_outcome_is_not_charted_as_zero(site, cohort):
    assert points(site, "outcome", "policy") == [("v1", 1, 1), ("v2", 0.5, 2)]
    assert points(site, "outcome", "month") == [("2026-01", 0.5, 2), ("2026-03", 1, 1)]
    assert points(site, "acceptance") == []


def test_a_search_finds_masked_text_and_pseudonyms_but_no_name(site, story, cohort, researcher):
    def found(search):
        return [s["session"] for s in research_sessions(site, researcher, ALL, search)["sessions"]]

    [session] = research_sessions(site, researcher, ALL, "HERBAL espresso")["sessions"]

    assert found(session["session"]) == found(session["patient"][:14]) == [session["session"]]
    assert [len(found(search)) for search in ("CAFÉ", "v2", "%", "_")] == [1, 2, 0, 0]
    assert found("Maria") == found("555-0132") == found("P07") == found(story.id) == []


@pytest.mark.parametrize("search", ["", "v"])
def test_pages_list_each_session_once_and_the_newest_first(
    site, cohort, researcher, monkeypatch, search
):
    monkeypatch.setattr(browse, "PAGE", 3)

    first = research_sessions(site, researcher, ALL, search)
    second = research_sessions(site, researcher, ALL, search, first["next"])

    assert [s["excerpt"] for s in first["sessions"] + second["sessions"]][:3] == [
        "Cook.",
        "Read.",
        "Swim.",
    ]
    assert ([s["stages"] for s in second["sessions"]], second["next"]) == ([2], None)


def test_a_replay_is_masked_and_needs_the_pseudonym_and_consent(site, story, researcher):
    [listed] = research_sessions(site, researcher, ALL)["sessions"]

    replay = replay_session(site, researcher, listed["session"])

    assert "Maria" not in json.dumps([listed, replay])
    assert [decision["kind"] for decision in replay["stages"][0]["decisions"]] == ["flag", "accept"]
    assert ("added", "a herbal tea") in replay["stages"][0]["rounds"][0]["candidates"][1]["diff"]
    record_consent(site, story.actor, "P07", training=True, rating=True, export=False)
    for session in (story.id, listed["session"]):
        with pytest.raises(Forbidden):
            replay_session(site, researcher, session)
