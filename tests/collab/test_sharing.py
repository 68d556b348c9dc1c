from contextlib import suppress
from copy import copy
from random import Random

import pytest
from sqlalchemy import select

from collab import sharing, users
from collab.access import COMMAND_LINE
from collab.accounts import signed_in_actor
from collab.errors import Forbidden, Refused, Stale
from collab.sessions import end_session, start_session
from collab.stages import Work, save_stage
from collab.views import caseload
from storage.tables.core import Stage


@pytest.fixture
def okafor(site, enrol):
    return signed_in_actor(site, enrol("Dr Okafor", "clinician"))


def seen_by(actor, desk):
    other = copy(desk)
    other.actor = actor
    return other


def patients(site, actor):
    return sorted(session["patient"] for session in caseload(site, actor))


def test_two_clinicians_write_one_session_and_each_stage_names_its_author(
    site, desk, open_desk, okafor
):
    open_desk("P12")
    desk.commit("Walk.")
    desk.do(sharing.share_session, "dr okafor")

    seen_by(okafor, desk).commit("Swim.")

    assert [stage["text"] for stage in desk.view["stages"]] == ["Walk.", "Swim."]
    assert patients(site, okafor) == ["P07"]
    assert open_desk("P07", actor=okafor).id == desk.id
    with site.database.read() as db:
        committed = db.scalars(select(Stage).where(Stage.sent).order_by(Stage.number))
        assert [stage.author.name for stage in committed] == ["Dr Rivera", "Dr Okafor"]


def test_a_colleagues_save_is_never_overwritten_unseen(desk, okafor):
    desk.do(sharing.share_session, "Dr Okafor")
    desk.write("Mine.")

    with pytest.raises(Stale):
        seen_by(okafor, desk).do(save_stage, 1, Work(text="Theirs."), 0, 1, "their tab")

    assert desk.text == "Mine."


def test_a_colleague_can_leave_but_not_pass_a_session_on(site, desk, okafor, enrol):
    enrol("Dr Lund", "clinician")
    desk.do(sharing.share_session, "Dr Okafor")
    theirs = seen_by(okafor, desk)
    for use_case in (sharing.share_session, sharing.hand_over_patient, sharing.stop_sharing):
        with pytest.raises(Forbidden):
            theirs.do(use_case, "Dr Lund")

    theirs.do(sharing.stop_sharing, "Dr Okafor")

    assert patients(site, okafor) == []


def test_only_a_working_clinician_can_be_given_a_session(site, desk, clinician, okafor, enrol):
    enrol("Al", "annotator", "researcher", "admin")
    users.disable_user(site, COMMAND_LINE, "Dr Okafor")

    assert sharing.colleagues(site, clinician) == []
    for name in ("Al", "Dr Okafor", "Dr Rivera", "Nobody"):
        with pytest.raises(Refused, match="another clinician"):
            desk.do(sharing.hand_over_patient, name)


def test_a_hand_over_moves_all_of_one_patients_sessions(site, desk, open_desk, clinician, okafor):
    desk.commit("Walk.")
    desk.do(end_session, True)
    open_desk("P12")
    later = open_desk("P07")
    later.write("Half a thought")

    later.do(sharing.hand_over_patient, "Dr Okafor")

    assert (patients(site, clinician), patients(site, okafor)) == (["P12"], ["P07", "P07"])
    assert seen_by(okafor, later).text == "Half a thought"


def test_an_admin_hands_over_the_caseload_of_somebody_who_left(site, desk, okafor, run):
    run("users", "disable", "Dr Rivera")

    run("users", "hand-over", "Dr Rivera", "Dr Okafor")

    assert seen_by(okafor, desk).view["clinician"] == "Dr Okafor"


def test_a_known_code_opens_nothing_until_the_patient_is_handed_over(
    site, desk, open_desk, clinician, okafor, run
):
    open_desk("P12")
    with pytest.raises(Forbidden, match="colleague's patient"):
        start_session(site, okafor, "p07")
    assert patients(site, okafor) == []

    run("users", "hand-over", "Dr Rivera", "Dr Okafor", "--patient", "p07")

    assert start_session(site, okafor, "P07") == desk.id
    assert patients(site, clinician) == ["P12"]
    with pytest.raises(Forbidden):
        start_session(site, clinician, "P07")


def test_after_any_steps_exactly_the_owner_and_those_shared_with_see_it(
    site, desk, clinician, okafor, enrol
):
    people, random = [clinician, okafor, signed_in_actor(site, enrol("Bo", "clinician"))], Random(0)
    owner, others = clinician, set()
    for _ in range(100):
        who, whom, keep = random.choice(people), random.choice(people), random.random() < 0.5
        step = random.choice(
            [sharing.share_session, sharing.stop_sharing, sharing.hand_over_patient]
        )
        with suppress(Refused):
            step(site, who, desk.id, whom.name, *[keep] * (step is sharing.hand_over_patient))

        if step is sharing.stop_sharing and who in (owner, whom):
            others -= {whom}
        elif step is sharing.share_session and who == owner != whom:
            others |= {whom}
        elif step is sharing.hand_over_patient and who == owner != whom:
            owner, others = whom, others - {whom} | ({who} if keep else set())
        assert {person for person in people if caseload(site, person)} == {owner, *others}
