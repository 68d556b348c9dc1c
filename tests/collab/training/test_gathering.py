from dataclasses import replace
from datetime import date

import pytest

from collab.access import COMMAND_LINE
from collab.errors import Refused
from collab.export import export
from collab.outcomes import Measure, record_outcome
from collab.privacy.patients import record_consent
from collab.privacy.preview import hide_phrase
from collab.privacy.pseudonyms import Pseudonyms
from collab.privacy.withdrawal import withdraw_patient
from collab.ratings.items import Sample
from collab.ratings.logged import draw_from_log
from collab.research.selection import Selection
from collab.research.snapshots import lock_snapshot
from collab.sessions import end_session, plan_session
from collab.stages import amend_stage
from collab.suggestions import accept, flag_candidate, undo
from collab.tasks import Definition, define_task
from collab.training.gathering import Source, gather
from collab.training.readiness import session_counts, training_data
from models.policy.logs import Correction, Verdict
from tests.cohort import cohort
from tests.rating_lab import Lab
from tests.scripted import DECAF, ESPRESSO, NAP, TEA


@pytest.fixture
def gathered(site):
    return lambda **source: gather(site, COMMAND_LINE, Source(**source))


@pytest.fixture
def pseudonym(site):
    with site.database.read() as db:
        return Pseudonyms.of(db).patient


@pytest.fixture
def of_p07(enough, gathered, pseudonym):
    def of_p07(part, **source):
        rows = getattr(gathered(**source).logs, part)
        return [row for row in rows if row.patient == pseudonym("P07")]

    return of_p07


def unordered(logs):
    parts = ("sessions", "corrections", "verdicts")
    return replace(logs, **{part: sorted(getattr(logs, part), key=repr) for part in parts})


def refuse_training(site, code):
    record_consent(site, COMMAND_LINE, code, training=False, rating=True, export=True)


def test_a_session_is_what_the_policy_saw(desk, policy, of_p07):
    desk.commit(NAP, context="Sleeping badly.", phq9={"answers": [1] * 9})
    desk.commit("Unsent.", sent=False, phq9={"answers": [1, 1, 3, *[1] * 6]})
    desk.ask(ESPRESSO)
    desk.commit()
    desk.write("Still being written.")

    [session] = of_p07("sessions")

    assert session.request(2) == policy.requests[-1]
    assert "Worsened most: sleep" in session.stages[1].context
    assert [stage.final for stage in session.stages] == [NAP, "", ESPRESSO]
    assert session.outcome is None


def test_the_plan_is_not_the_length_that_the_session_came_to(open_desk, of_p07):
    desk = open_desk("P07", 5)
    desk.commit(NAP)
    desk.do(plan_session, 2, date.today())
    desk.commit(NAP)
    desk.do(record_outcome, [Measure(kind="helped", value=0, observed_on=date.today())])
    unplanned = open_desk("P07")
    unplanned.commit(NAP)
    unplanned.do(end_session, False, "Moved away.")

    assert [(s.request(0).stages, s.outcome) for s in of_p07("sessions")] == [(5, 0), (None, None)]


def test_only_an_acceptance_that_stands_and_was_sent_is_a_correction(desk, of_p07, pseudonym):
    desk.ask(ESPRESSO)
    desk.on_round(accept, 1)
    desk.commit(f"{TEA} Enjoy it.")
    desk.ask(ESPRESSO)
    desk.on_round(accept, 1)
    desk.on_stage(undo)
    desk.commit("Typed after an undo.")
    desk.ask(ESPRESSO)
    desk.on_round(accept, 1)
    desk.commit(sent=False)
    desk.commit(NAP)
    desk.do(amend_stage, 4, desk.view["stages"][3]["revision"], "Amended.", True)

    assert of_p07("corrections") == [Correction(pseudonym("P07"), ESPRESSO, f"{TEA} Enjoy it.")]


def test_a_flagged_candidate_is_a_verdict_and_never_a_correction(desk, of_p07, pseudonym):
    desk.ask(ESPRESSO)
    desk.on_round(accept, 0)
    desk.on_round(flag_candidate, 0)
    desk.commit(f"{DECAF} Sent all the same.")
    desk.ask(ESPRESSO)
    desk.on_round(accept, 0)
    desk.on_round(flag_candidate, 0)
    desk.on_round(accept, 1)
    desk.commit()

    assert [correction.after for correction in of_p07("corrections")] == [TEA]
    assert of_p07("verdicts") == [Verdict(pseudonym("P07"), DECAF, False, ESPRESSO)] * 2


def test_text_is_masked_and_those_without_consent_are_counted(site, desk, enough, gathered, load):
    desk.ask(f"Hi Maria. Ring 415-555-0132. {ESPRESSO}", context="Maria (P07) is low.")
    desk.on_round(flag_candidate, 0)
    desk.on_round(accept, 1)
    desk.commit()
    load(cohort(22))
    refuse_training(site, "c21")

    found = gathered()

    assert not any(secret in repr(found) for secret in ("Maria", "555-0132", "P07", "'c1'"))
    assert found.left_out == {"sessions whose patient refused training": 1}
    assert (len(found.logs.sessions), len(found.logs.corrections)) == (22, 11)
    quick = training_data(site, COMMAND_LINE, "Intervention")
    assert (quick["counts"], quick["left_out"]) == (session_counts(found.logs), found.left_out)


def test_too_little_says_how_much_is_needed_and_what_was_left_out(site, enough, gathered):
    refuse_training(site, "c3")

    with pytest.raises(Refused, match=r"Still needed: 1\. .* refused training \(1\)"):
        gathered()
    assert "Still needed: 1." in training_data(site, COMMAND_LINE, "intervention")["needed"]


def test_a_file_teaches_what_it_would_after_an_import(site, gathered, write, load):
    table = "\n".join(
        [
            "session,patient,stage,context,draft,final,outcome,stages,phq9_total,sent",
            *(f"s{n},c{n},1,,Nap.,Walk.,{n % 2},,," for n in range(20)),
            "long,Q7,1,Maria is low.,Hi Maria. Nap.,Hi Maria. Walk.,,3,12,",
            "long,q7,2,Ring 415-555-0132.,Nap.,Read.,,,9,no",
            "other,q7,1,,Thank maria for coming.,,1,,,",
        ]
    )
    from_file = gathered(file=write(table)).logs
    with pytest.raises(Refused, match="Still needed: 20"):
        gathered()
    load(table)

    assert unordered(from_file) == unordered(gathered().logs)
    assert "aria" not in repr(from_file)


@pytest.mark.parametrize("identified", [True, False])
def test_the_sites_own_export_names_the_same_patients(
    site, desk, enough, gathered, tmp_path, identified
):
    desk.ask(ESPRESSO)
    desk.on_round(flag_candidate, 0)
    desk.on_round(accept, 1)
    desk.commit(phq9={"answers": [1] * 9})
    desk.commit(NAP, phq9={"answers": [2] * 9})
    export(site, COMMAND_LINE, out := tmp_path / "out.jsonl", identified=identified)

    logged, exported = gathered().logs, gathered(file=out).logs

    assert unordered(exported) == unordered(logged if identified else replace(logged, verdicts=()))


def test_a_file_is_held_to_what_patients_said_here(site, open_desk, gathered, write, pseudonym):
    for code in ("refuses", "withdraws"):
        open_desk(code).commit(NAP)
    refuse_training(site, "refuses")
    withdraw_patient(site, COMMAND_LINE, "withdraws")
    desk = open_desk("P07")
    desk.commit("Walk by the old mill.")
    desk.do(hide_phrase, "old mill")
    codes = ("Refuses", "withdraws", pseudonym("refuses"), pseudonym("withdraws"), "p07")
    more = "\n".join(f"x{n},{code},Sit by the old mill.,,1" for n, code in enumerate(codes))

    found = gathered(file=write(cohort(more=more)))

    assert len(found.logs.patients) == 21
    assert list(found.left_out.values()) == [2, 2]
    assert "old mill" not in repr(found)


def test_a_file_needs_one_known_task(site, gathered, write):
    with pytest.raises(Refused, match="There is no task reviews"):
        gathered(file=write(cohort()), task="reviews")
    define_task(site, COMMAND_LINE, Definition(name="Reviews", locks=[], higher_is_better=False))
    with pytest.raises(Refused, match="several tasks"):
        gathered(file=write("draft,task\nNap.,reviews\nNap.,intervention"))

    logs = gathered(file=write(cohort()), task="reviews").logs

    assert (logs.task, logs.clinical, logs.locks) == ("Reviews", False, ())
    assert logs.sessions[0].outcome == 1


def test_a_snapshot_teaches_the_same_later_less_those_who_refuse(site, load, gathered):
    load(cohort(21))
    lock_snapshot(site, COMMAND_LINE, "March", Selection())
    then = gathered().logs
    load(cohort(30))
    assert gathered(snapshot="march").logs == then

    refuse_training(site, "c0")

    assert gathered(snapshot="march").logs.sessions == then.sessions[1:]


def test_ratings_count_from_raters_who_are_not_excluded(site, open_desk, load, gathered, tmp_path):
    scores = {"Poor.": 1, "Fine.": 5, "Middling.": 3, "Harmful.": 5, "Refused.": 1}
    for text in scores:
        open_desk(f"r{len(text)}{text[0]}").commit(text)
    lab = Lab(site, tmp_path)
    lab.do(draw_from_log, Sample(systems=["committed"]))
    careful, hasty = lab.raters[:2]
    lab.open([careful, hasty], fewest_seconds=2)
    for output in lab.outputs(careful):
        lab.answer(careful, output, scores[output["text"]], 5, 5, harmful="Harm" in output["text"])
    for output in lab.outputs(hasty):
        lab.answer(hasty, output, 5, 5, 5, seconds=0.1, harmful=True)
    refuse_training(site, "r8R")
    load(cohort())

    found = gathered()

    verdicts = {verdict.text: verdict.sound for verdict in found.logs.verdicts}
    assert verdicts == {"Poor.": False, "Fine.": True, "Harmful.": False}
    assert found.left_out["rated outputs whose patient refused training"] == 1
    assert found.left_out["outputs rated neither low nor high"] == 1
