from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from random import Random

import pytest

from collab import sharing, stages, suggestions
from collab.access import COMMAND_LINE
from collab.audit import audit_trail
from collab.errors import Refused
from collab.library import add_entry
from collab.policies import promotion
from collab.policies.removal import delete_policy
from collab.privacy.patients import record_consent
from collab.privacy.withdrawal import withdraw_patient
from collab.tasks import Definition, define_task
from collab.trials.blocks import draw
from collab.trials.running import close_trial, stop_enrolling
from collab.trials.taking_part import leave_trial, trial_of_session, trial_on_offer
from storage.tables.trials import TrialBlock
from tests import made_up_policies
from tests.conftest import stored_rows
from tests.scripted import ESPRESSO
from tests.trial_clinic import SMALL


@pytest.mark.parametrize("arms", [["a", "b"], ["a", "b", "c"]])
def test_blocks_are_balanced_vary_in_size_and_give_each_place_the_logged_chance(arms):
    chance, sizes, places = Random(0), Counter(), Counter()
    for _ in range(1500):
        remaining, block = [], []
        for place in range(16):
            arm, remaining = draw(remaining, arms, chance)
            places[place] += arm == "a"
            block.append(arm)
            if not remaining:
                assert sorted(block) == sorted(arms * (len(block) // len(arms)))
                sizes[len(block)] += 1
                block = []

    assert sorted(sizes)[:4] == [len(arms) * repeats for repeats in (2, 3, 4, 5)]
    assert all(abs(n / 1500 - 1 / len(arms)) < 0.045 for n in places.values())


def test_no_run_of_earlier_patients_makes_the_next_arm_certain():
    chance, after = Random(0), defaultdict(set)
    for _ in range(30_000):
        remaining, so_far = [], ""
        for _ in range(6):
            arm, remaining = draw(remaining, ["a", "b"], chance)
            after[so_far].add(arm)
            so_far += arm

    assert "aaaaa" in after and all(arms == {"a", "b"} for arms in after.values())


def test_each_clinicians_patients_stay_balanced(site, clinic, clinician, colleague):
    clinic.start()

    admitted = [clinic.admit(by=by) for _ in range(20) for by in (clinician, colleague)]

    assert {(s.arm, s.arm_probability) for s in admitted} == {
        ("Spring: none", 0.5),
        ("Spring: starter", 0.5),
    }
    for by in (clinician, colleague):
        theirs = [session.policy for session in admitted if session.by == by]
        assert all(abs(lead) <= 4 for lead in accumulate(2 * (p == "none") - 1 for p in theirs))
        with site.database.read() as db:
            whole = theirs + db.get_one(TrialBlock, (1, by.id)).remaining
        assert whole.count("none") == whole.count("starter")


def test_requests_at_once_randomise_each_patient_once_and_stop_at_the_size(site, clinic):
    clinic.start(**SMALL)

    with ThreadPoolExecutor(8) as pool:
        admitted = list(pool.map(clinic.admit, [f"C{number // 2}" for number in range(50)]))

    assert len({session.id for session in admitted}) == 25
    assert len({session.id for session in admitted if session.arm}) == 20
    report = clinic.report()
    assert (report["status"], report["randomised"], report["assessed"]) == ("following up", 20, 20)
    assert stored_rows(site.database.file)["trial_blocks"] == []


def test_only_new_patients_who_consent_are_randomised(site, clinic, clinician):
    known, erased = clinic.admit(), clinic.admit()
    withdraw_patient(site, COMMAND_LINE, erased.code)
    clinic.start()
    offers = [trial_on_offer(site, clinician, c)["trial"] for c in (known.code, erased.code, "New")]
    declined = clinic.admit(consent=False)
    clinic.again(declined)

    outside = [clinic.again(known), clinic.admit(consent=None), clinic.admit(erased.code)]
    outside.append(clinic.admit(declined.code))

    assert offers == [None, None, "Spring"]
    assert {(s.policy, s.arm, s.arm_probability) for s in outside} == {("starter", None, None)}
    report = clinic.report()
    assert report["excluded"] == {"declined": 1, "not_asked": 1, "paused": 0, "erased_before": 1}
    assert (report["assessed"], report["randomised"]) == (3, 0)


def test_the_arm_holds_through_a_promotion_a_hand_over_and_the_end_of_enrolment(
    site, clinic, colleague
):
    clinic.start()
    first = [clinic.admit_to("none"), clinic.admit_to("starter")]
    made_up_policies.add(site, "march")
    promotion.promote_policy(site, COMMAND_LINE, "march")
    stop_enrolling(site, COMMAND_LINE, "Spring")
    clinic.do(sharing.hand_over_patient, first[0], colleague.name)
    first[0].by = colleague

    later = [clinic.again(session) for session in first]

    assert [session.policy for session in later] == ["none", "starter"]
    assert clinic.admit().policy == "march"
    assert clinic.arm("none")["flow"]["handed_over"] == 1
    close_trial(site, COMMAND_LINE, "Spring")
    assert {(s.policy, s.arm) for s in map(clinic.again, later)} == {("march", None)}


def test_another_tasks_session_is_outside_the_trial_and_is_reported(site, clinic):
    define_task(site, COMMAND_LINE, Definition(name="letters"))
    clinic.start()

    other = clinic.admit(clinic.admit_to("none").code, task="letters")

    assert (other.policy, other.arm) == ("starter", None)
    assert clinic.arm("none")["flow"]["other_task"] == 1


def test_the_arms_get_what_was_frozen(site, clinic, policy):
    clinic.start()
    add_entry(site, COMMAND_LINE, "Feed the birds each morning.")
    control, treated = clinic.admit_to("none"), clinic.admit_to("starter")
    for session in (control, treated):
        clinic.do(stages.save_stage, session, 1, stages.Work(text=ESPRESSO), 0, 1, "tab")

    with pytest.raises(Refused):
        clinic.do(suggestions.ask, control, 1, 1)
    clinic.do(suggestions.ask, treated, 1, 1)
    clinic.do(suggestions.accept, treated, 1, 1, 1, 0)

    assert [request.library for request in policy.requests] == [()]
    flow = clinic.arm("starter")["flow"]
    assert (flow["offered"], flow["accepted"]) == (1, 1)


def test_a_suspended_or_changed_policy_pauses_every_arm(site, clinic):
    folder = made_up_policies.add(site, "march")
    clinic.start(policies=["none", "march"])
    enrolled = clinic.admit_to("march")
    promotion.suspend_policy(site, COMMAND_LINE, "march")

    assert clinic.admit().arm is None
    assert clinic.again(enrolled).policy == "march"
    assert clinic.report()["paused"] == "The policy march is suspended."

    promotion.resume_policy(site, COMMAND_LINE, "march")
    assert clinic.admit().arm
    with pytest.raises(Refused, match="arm of the trial Spring"):
        delete_policy(site, COMMAND_LINE, "march")
    (folder / "q.safetensors").write_text("Other weights.")
    assert clinic.admit().arm is None
    report = clinic.report()
    assert report["excluded"]["paused"] == 2
    assert any("march was suspended" in line for line in report["conclusion"]["warnings"])


def test_a_patient_who_leaves_stays_out_even_after_a_restore(site, clinic, run):
    clinic.start()
    session = clinic.admit_to("none")
    run("backup", "old.zip")

    assert clinic.do(leave_trial, session)["left"]
    site.database.close()
    assert run("restore", "old.zip", "--force")[0] == 0

    assert clinic.do(trial_of_session, session)["left"]
    assert clinic.again(session).policy == "starter"


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_a_patient_who_was_sent_nothing_can_have_an_outcome_and_be_exported(
    site, clinic, clinician, run, ending
):
    clinic.start()
    unsent, sent = clinic.admit(), clinic.admit()
    clinic.send(sent)
    for session in (unsent, sent):
        clinic.record(session, 0)
        record_consent(site, clinician, session.code, training=True, rating=True, export=True)
    site.policy.wait()

    assert run("export", f"out.{ending}", "--identified")[0] == 0
    assert run("import", f"out.{ending}", "--dry-run")[0] == 0
    assert "arm_probability" in Path(f"out.{ending}").read_text(encoding="utf-8")
    assert sum(arm["flow"]["analysed"] for arm in clinic.report()["arms"]) == 2


def test_nothing_that_can_be_read_depends_on_the_block(site, clinic, clinician, exported):
    clinic.start()
    session = clinic.admit()
    clinic.send(session)
    site.policy.wait()
    record_consent(site, clinician, session.code, training=True, rating=True, export=True)

    def readable():
        offer, card = trial_on_offer(site, clinician, "New"), clinic.do(trial_of_session, session)
        return clinic.report(look_early=False), offer, card, exported(identified=False)

    before = readable()
    with site.database.write() as db:
        db.get_one(TrialBlock, (1, clinician.id)).remaining = ["none"]

    assert readable() == before
    [record] = before[-1]
    assert (record["arm"], record["arm_probability"]) == (session.arm, 0.5)
    [event] = audit_trail(site, COMMAND_LINE, "randomise").events
    assert event.subject.endswith(" in Spring") and session.policy not in event.subject
