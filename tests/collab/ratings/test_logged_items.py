import json
from functools import partial

import pytest
from sqlalchemy import delete, func, select

from collab import suggestions
from collab.access import COMMAND_LINE
from collab.errors import Refused
from collab.privacy.patients import record_consent
from collab.privacy.preview import hide_phrase
from collab.ratings import logged, versions
from collab.ratings.items import Sample
from storage.tables.core import EditSession, User
from storage.tables.ratings import AnswerChange, Score, StudyItem, StudyOutput
from tests.made_up_policies import add
from tests.scripted import DECAF, ESPRESSO, NAP, SHORT_NAP, TEA

LOGGED = ["draft", "recommended", "committed"]


def draw(lab, systems=LOGGED):
    note = lab.do(logged.draw_from_log, Sample(systems=systems))
    lab.site.policy.wait()
    return note


def outputs_of(item):
    return {output["text"]: output["systems"] for output in item["outputs"]}


def consent(site, training=True, rating=True, export=True):
    record_consent(site, COMMAND_LINE, "P07", training, rating, export)


@pytest.fixture
def two_stages(desk):
    desk.commit(NAP, context="Ring 020 7946 0958 or write to pat@clinic.test.")
    desk.ask(ESPRESSO)
    desk.on_round(suggestions.accept, 0)
    desk.commit()
    return desk


def test_an_item_has_each_systems_text_and_the_masked_history(lab, two_stages):
    draw(lab)

    (item,) = lab.view["preview"]
    assert outputs_of(item) == {ESPRESSO: ["draft"], TEA: ["recommended"], DECAF: ["committed"]}
    lab.open()
    shown = lab.outputs(lab.raters[0])
    assert shown[0]["earlier"][0]["text"] == NAP
    assert shown[0]["earlier"][0]["context"].startswith("Ring ")
    assert not any(secret in json.dumps(shown) for secret in ("7946", "clinic.test", "P07"))


def test_a_rater_sees_the_phq9_total_with_the_context(lab, desk):
    desk.commit(NAP, context="Sleeps badly.", phq9={"total": 14})

    draw(lab, ["committed"])

    assert lab.view["preview"][0]["context"] == "Sleeps badly.\nPHQ-9 total 14."


def test_what_a_rater_knows_of_the_patient_stays_from_the_researcher(
    lab, two_stages, exported_ratings
):
    draw(lab)
    lab.open()
    ann, said = lab.raters[0], "I saw P07 on 3 March 2026. Ring 020 7946 0958."
    lab.answer(ann, lab.outputs(ann)[0], comment=said, skip_reason=said)

    (on_page,), (in_file,) = lab.view["remarks"], exported_ratings()

    seen = {on_page["comment"], on_page["skip_reason"], in_file["comment"], in_file["skipped"]}
    seen |= {step["value"] for step in exported_ratings(history=True)}
    assert seen == {"I saw [code] on [date]. Ring [phone]."}
    assert lab.outputs(ann)[0]["comment"] == said


@pytest.mark.parametrize("phrase", ["Little Bear", "little bear Okafor", "Okafor little bear"])
def test_a_name_hidden_after_the_draw_leaves_the_study_and_the_ratings_stay(
    lab, desk, open_desk, exported_ratings, phrase
):
    text = f"Walk with {phrase.replace('Little Bear', 'little  bear')} for a little while."
    for _ in range(2):
        desk.commit(text, context=text)
    open_desk("P08").commit("Draw a little bear.")
    draw(lab, ["committed"])
    (ann, bob, _), hide = lab.raters, partial(desk.do, hide_phrase, phrase)

    def bears(seen):
        return json.dumps(seen).replace("Draw a little bear.", "").count("bear")

    hide()
    assert bears(lab.view["preview"]) == 0
    hide(False)
    lab.open()
    for output in lab.outputs(ann):
        lab.answer(ann, output, 5, 4, 3, harmful=True)
    before, scores = exported_ratings(), lab.report["systems"]
    assert bears(before) == 4

    hide()

    for seen in (lab.outputs(bob), lab.view["remarks"], exported_ratings()):
        assert bears(seen) == 0
        assert all(kept in json.dumps(seen) for kept in ("a little while", "Draw a little bear."))
    assert lab.report["systems"] == scores
    hide(False)
    assert exported_ratings() == before


def test_a_policy_version_is_run_on_the_drafts_with_their_history(lab, two_stages, site, policy):
    add(site, "second")

    draw(lab, ["committed", "policy starter", "policy second"])

    first, second = map(outputs_of, lab.view["preview"])
    assert first == {NAP: ["committed"], SHORT_NAP: ["policy second", "policy starter"]}
    assert second[TEA] == ["policy second", "policy starter"]
    assert (policy.requests[-1].text, policy.requests[-1].history[0].final) == (ESPRESSO, NAP)
    with pytest.raises(Refused, match="does not exist"):
        draw(lab, ["policy ../second"])


def test_a_policy_that_fails_holds_the_study_back_until_it_is_run_again(lab, two_stages, policy):
    policy.before_answering = lambda: 1 / 0
    draw(lab, ["policy starter"])

    assert lab.view["problem"]
    with pytest.raises(Refused, match="not written"):
        lab.open()
    policy.before_answering = lambda: None
    lab.do(versions.run_policies)
    lab.site.policy.wait()
    assert lab.open() == 2 * 3


def test_a_clinician_does_not_rate_their_own_session(lab, two_stages, clinician, site):
    with site.database.write() as db:
        db.get(User, clinician.id).roles = ["annotator", "clinician"]
    draw(lab)

    with pytest.raises(Refused, match="their own"):
        lab.open([clinician])
    lab.open([clinician, lab.raters[0]])
    assert [rater["name"] for rater in lab.view["raters"]] == ["Ann"]


def test_only_patients_who_consent_are_drawn(lab, two_stages, site):
    consent(site, rating=False)

    with pytest.raises(Refused, match="refused rating"):
        draw(lab)


def test_a_patient_who_says_no_before_the_study_opens_is_not_in_it(lab, two_stages, open_desk):
    open_desk("P08").commit("Walk.")
    draw(lab, ["committed"])
    consent(lab.site, rating=False)

    lab.open()
    consent(lab.site)

    assert [output["text"] for output in lab.outputs(lab.raters[0])] == ["Walk."]
    assert lab.view["items"] == 1


def test_consent_is_checked_again_at_every_use(lab, two_stages, site, exported_ratings):
    draw(lab)
    lab.open()
    lab.finish(lab.raters[0])
    assert {row["source"] for row in exported_ratings()} == {ESPRESSO}

    consent(site, export=False)
    assert {(row["source"], row["output"], row["fluent"]) for row in exported_ratings()} == {
        ("", "", "4")
    }

    consent(site, rating=False)
    assert lab.outputs(lab.raters[1]) == exported_ratings() == exported_ratings(history=True) == []
    assert lab.report["systems"] == {}


def test_erasing_a_session_erases_its_items_and_their_ratings(lab, two_stages, site):
    draw(lab)
    lab.open()
    lab.finish(lab.raters[0])

    with site.database.write() as db:
        db.execute(delete(EditSession))
        left = [
            db.scalar(select(func.count()).select_from(t))
            for t in (StudyItem, StudyOutput, Score, AnswerChange)
        ]

    assert left == [0, 0, 0, 0]
