import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from collab.errors import Forbidden, Refused, Stale
from collab.ratings import annotating, reports, studies, views
from collab.tasks import Definition, define_task
from tests.rating_lab import OUTPUTS, add_user

MANY = "source,a,b\n" + "".join(f"Source {n}.,First {n}.,Second {n}.\n" for n in range(12))


def texts(outputs):
    return [output["text"] for output in outputs]


def test_identical_outputs_are_rated_once_and_credited_to_both(lab):
    lab.upload()
    assert lab.open() == 3 * 3
    for rater in lab.raters:
        lab.finish(rater, lambda output: 2 if output["text"] == output["source"] else 5)

    systems = lab.report["systems"]
    assert [(s["n"], s["success"]) for s in systems.values()] == [(2, 1), (2, 0.5)]
    assert systems["rival-x"]["unchanged"]["n"] == 1
    assert lab.report["agreement"]["fluent"]["units"] == 3


def test_a_rater_gets_no_system_and_nobody_elses_answer(lab, site):
    lab.upload()
    lab.open()
    ann, bob, _ = lab.raters
    for output in lab.outputs(ann):
        lab.answer(ann, output, 1, 2, 3, comment="Ann's view", harmful=True)

    seen = [
        lab.outputs(bob),
        annotating.rating_brief(site, bob, lab.id),
        annotating.rating_queue(site, bob),
    ]

    assert not any(word in json.dumps(seen) for word in ("ours-v7", "rival-x", "Ann"))
    assert [(output["scores"], output["harmful"]) for output in seen[0]] == [({}, False)] * 3
    with pytest.raises(Forbidden):
        lab.answer(bob, lab.outputs(ann)[0], 5)


def test_a_seed_fixes_the_sample_and_each_rater_has_their_own_order(lab):
    def drawn(seed):
        lab.upload(MANY, "ab", size=5, seed=seed)
        return [item["source"] for item in lab.view["preview"]]

    assert drawn(1) != drawn(2) == drawn(2)
    lab.open()
    orders = [tuple(texts(lab.outputs(rater))) for rater in lab.raters]
    assert len(set(orders)) == 3
    assert len({frozenset(order) for order in orders}) == 1


def test_an_item_goes_whole_to_its_raters_and_the_load_is_even(lab):
    lab.upload(MANY, "ab")
    lab.open(raters_per_item=2)

    queues = [lab.outputs(rater) for rater in lab.raters]

    assert [len(queue) for queue in queues] == [16, 16, 16]
    assert set(Counter(text for queue in queues for text in texts(queue)).values()) == {2}
    assert all(set(Counter(o["source"] for o in queue).values()) == {2} for queue in queues)


def test_nobody_rates_an_uploaded_text_of_their_own(lab):
    table = (
        "source,system,output,author\nOne.,human,Uno.,ANN\nTwo.,Bob,Dos.,\nThree.,human,Tres.,\n"
    )
    lab.upload(table, ["human", "Bob"])
    lab.open()

    assert sorted(texts(lab.outputs(lab.raters[0]))) == ["Dos.", "Tres."]
    assert sorted(texts(lab.outputs(lab.raters[1]))) == ["Tres.", "Uno."]
    assert lab.view["short"] == 2
    assert lab.do(studies.reassign_outputs, [add_user(lab.site, "Di", "annotator").id]) == 2
    assert lab.view["short"] == 0


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (OUTPUTS + "nap,Sleep all day.,other,Rest.\n", "Row 6: Its `item` has another source"),
        (OUTPUTS + "nap,Nap all day.,OURS-V7,Rest.\n", "Row 6: Its system has another output"),
        (OUTPUTS + "new,,ours-v7,Rest.\n", "Row 6: It has no `source`"),
        (OUTPUTS + "new,Sit.,,Rest.\n", "Row 6: Enter a system name"),
        (OUTPUTS + ",Nap all day.,other,Rest.\n", "Row 6 has no `item`"),
        ("source\nSit.\n", "no outputs"),
    ],
)
def test_a_faulty_table_is_refused_and_the_items_stay(lab, table, cause):
    lab.upload()

    with pytest.raises(Refused, match=cause):
        lab.upload(table)
    assert lab.view["items"] == 2


def test_items_and_rules_are_frozen_once_the_study_opens(lab):
    lab.upload()
    lab.open()

    for change in (lab.upload, lambda: lab.open(most_failed_checks=0)):
        with pytest.raises(Refused, match="frozen"):
            change()
    assert lab.view["design"]["most_failed_checks"] is None


def test_one_value_is_current_and_the_earlier_ones_are_kept_apart(lab, exported_ratings):
    lab.upload()
    lab.open()
    ann = lab.raters[0]
    output = next(o for o in lab.outputs(ann) if o["text"] == "Keep naps short.")

    assert lab.answer(ann, output, 2, token="first", seconds=7) == "open"
    assert lab.answer(ann, output, 5, seconds=1) == "open"
    lab.answer(ann, output, 2, token="first", seconds=7)

    (row,) = exported_ratings()
    assert (row["effective"], row["fluent"], row["seconds"]) == ("5", "", "8.0")
    assert [(s["value"], s["seconds"]) for s in exported_ratings(True)] == [
        ("2", "7.0"),
        ("5", "1.0"),
    ]


def test_raters_at_once_who_send_everything_twice_lose_and_double_nothing(lab, exported_ratings):
    lab.upload(MANY, "ab", size=4)
    lab.open()
    work = [(rater, output) for rater in lab.raters for output in lab.outputs(rater) for _ in "12"]

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda each: lab.answer(*each, 1, 2, 3, token="once"), work))

    assert len(exported_ratings()) == 24
    assert len(exported_ratings(history=True)) == 24 * 3


def test_a_skip_is_missing_and_a_flag_reaches_the_researcher(lab):
    lab.upload()
    lab.open()
    ann = lab.raters[0]
    output = next(o for o in lab.outputs(ann) if o["text"] == "Nap all day.")
    lab.answer(ann, output, 1, harmful=True)

    with pytest.raises(Refused, match="why"):
        lab.answer(ann, output, skip_reason=" ")
    lab.answer(ann, output, skip_reason="Too upsetting")

    assert lab.report["systems"] == {}
    (flag,) = lab.view["remarks"]
    assert (flag["rater"], flag["systems"], flag["harmful"]) == ("Ann", ["rival-x"], True)
    assert flag["skip_reason"] == "Too upsetting"


def attentive(output):
    return next((int(mark) for mark in output["text"] if mark.isdigit()), 4)


def test_the_frozen_rules_exclude_the_careless_and_the_hasty(lab, exported_ratings, tmp_path):
    lab.upload()
    lab.open(attention_checks=2, most_failed_checks=1, fewest_seconds=2)
    ann, bob, cy = lab.raters
    lab.finish(ann, attentive)
    lab.finish(bob, lambda output: 3)
    lab.finish(cy, attentive, seconds=1)

    report = lab.report

    assert [(r["failed_checks"], r["excluded"]) for r in report["raters"].values()] == [
        (0, ""),
        (2, "failed too many attention checks"),
        (0, "too fast"),
    ]
    assert report["systems"]["ours-v7"]["means"]["fluent"] == 4
    assert Counter(row["excluded"] for row in exported_ratings()) == {"0": 4, "1": 8}
    assert lab.view["short"] == 3


def test_the_exported_table_gives_the_studys_report(lab, exported_ratings, tmp_path, run):
    lab.upload()
    lab.open(fewest_seconds=2)
    for rater, seconds in zip(lab.raters, (1, 3, 4), strict=True):
        lab.finish(rater, lambda o, n=seconds: (len(o["text"]) + n) % 5 + 1, seconds)
    exported_ratings()

    of_study = json.loads(run("ratings", "report", "--study", "pilot", "--json")[1])

    of_table = json.loads(
        json.dumps(reports.table_report(lab.researcher, tmp_path / "ratings.csv"))
    )
    for part in ("systems", "differences", "agreement"):
        assert of_table[part] == of_study[part]


def test_unfinished_outputs_move_to_another_rater(lab):
    lab.upload()
    ann, bob, cy = lab.raters
    lab.open([ann, bob], attention_checks=1)
    first, *rest = [o for o in lab.outputs(ann) if "attention" not in o["text"]]
    lab.answer(ann, first, 4, 4, 4)

    with pytest.raises(Refused, match="twice"):
        lab.do(studies.reassign_outputs, [bob.id], leaving=ann.id)
    assert lab.do(studies.reassign_outputs, [cy.id], leaving=ann.id) == 2

    assert texts(lab.outputs(ann)) == [first["text"]]
    assert set(texts(rest)) < set(texts(lab.outputs(cy)))
    assert len(lab.outputs(cy)) == 3
    with pytest.raises(Stale):
        lab.answer(ann, rest[0], 4)


def test_a_researcher_who_rates_stays_blind_until_they_finish(lab):
    lab.upload()
    lab.open([lab.researcher, lab.raters[0]])
    lab.answer(lab.raters[0], lab.outputs(lab.raters[0])[0], harmful=True)

    assert lab.view["remarks"] == []
    with pytest.raises(Refused, match="Finish your ratings"):
        lab.do(reports.study_report)
    lab.finish(lab.researcher)
    assert len(lab.view["remarks"]) == 1


@pytest.mark.parametrize("look", [views.study_view, reports.study_report, reports.export_ratings])
def test_a_rater_who_has_seen_the_results_cannot_change_an_answer(lab, site, look):
    lab.upload()
    lab.open([lab.researcher, lab.raters[0]])
    rae = lab.researcher
    output = lab.outputs(rae)[0]
    lab.finish(rae)
    assert lab.answer(rae, output, 2, 2, 2) == "done"

    lab.do(look, *[lab.folder / "out.csv"] * (look is reports.export_ratings))

    before = lab.report
    for change in ({}, {"skip_reason": "Not ours."}):
        with pytest.raises(Stale, match="final"):
            lab.answer(rae, output, 5, 5, 5, **change)
    assert lab.report == before
    assert annotating.output_to_rate(site, rae, lab.id, "back")["output"] is None


def test_closing_and_reopening_is_no_way_round_the_blinding(lab):
    lab.upload()
    lab.open([lab.researcher, lab.raters[0]])
    output = lab.outputs(lab.researcher)[0]

    lab.do(studies.close_study)
    assert not lab.view["blind"]
    lab.do(studies.close_study, closed=False)

    with pytest.raises(Stale, match="final"):
        lab.answer(lab.researcher, output, 5)
    assert lab.do(studies.reassign_outputs, [lab.raters[1].id], lab.researcher.id) == 3


def test_one_who_has_seen_the_results_is_given_no_outputs(lab):
    lab.upload()
    lab.open()
    assert not lab.view["blind"]

    with pytest.raises(Refused, match="seen the results"):
        lab.do(studies.reassign_outputs, [lab.researcher.id], lab.raters[0].id)


def test_a_closed_study_takes_no_answers_and_is_deleted_only_by_name(lab, site):
    lab.upload()
    lab.open()
    ann = lab.raters[0]
    output = lab.outputs(ann)[0]
    lab.do(studies.close_study)

    with pytest.raises(Stale, match="closed"):
        lab.answer(ann, output, 4)
    assert annotating.output_to_rate(site, ann, lab.id)["output"] is None
    with pytest.raises(Refused, match="name"):
        lab.do(studies.delete_study)
    lab.do(studies.delete_study, "pilot")
    assert annotating.rating_queue(site, ann) == []
    with pytest.raises(Stale, match="deleted"):
        lab.answer(ann, output, 4)


def test_an_unfinished_question_is_kept_but_the_study_does_not_open(lab):
    lab.upload()
    blank = {"key": "kind", "text": "", "labels": list("abcde"), "added": True}
    questions = [*lab.view["design"]["questions"], blank]

    with pytest.raises(Refused, match="Question 4"):
        lab.open(questions=questions)

    assert (lab.view["status"], len(lab.view["design"]["questions"])) == ("draft", 4)


def test_a_task_brings_its_own_questions(lab, site):
    questions = [{"key": "polite", "text": "How polite is it?"}]
    define_task(site, lab.researcher, Definition(name="replies", questions=questions))

    lab.id = studies.create_study(site, lab.researcher, "Second", "Replies")

    assert [question["text"] for question in lab.view["design"]["questions"]] == [
        "How polite is it?"
    ]
