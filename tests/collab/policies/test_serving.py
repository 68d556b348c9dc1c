from datetime import date
from threading import Event, current_thread

import pytest
from sqlalchemy import select

from collab import sessions, suggestions
from collab.access import COMMAND_LINE
from collab.errors import PolicyUnavailable, Refused
from collab.export import export
from collab.library import add_entry, retire_entry, site_library
from collab.policies import MOST_LOADED, NO_POLICY, runner
from collab.policies.promotion import promote_policy, resume_policy, suspend_policy
from collab.policies.removal import delete_policy
from collab.policies.screening import screen_context
from collab.ratings import logged, versions
from collab.ratings.items import Sample
from collab.research.importing import import_file
from collab.research.incoming import Options
from collab.settings import Settings
from collab.site import Site
from storage.tables.core import EditSession, Round, Stage
from tests.made_up_policies import add, write_policy
from tests.rating_lab import Lab
from tests.scripted import DECAF, ESPRESSO, VEILED_RISK, q_of


def stored(site, column):
    with site.database.read() as db:
        return db.scalars(select(column).order_by(column.class_.id)).all()


def change(desk, **columns):
    with desk.site.database.write() as db:
        for name, value in columns.items():
            setattr(db.get_one(EditSession, desk.id), name, value)


def test_an_open_session_keeps_its_policy_and_a_new_one_gets_the_active(site, open_desk, run):
    before = open_desk("P1")
    add(site, "march")
    run("policies", "promote", "march")
    during = open_desk("P2")
    run("policies", "rollback")

    for desk in (before, during, open_desk("P3")):
        desk.ask(ESPRESSO)
        desk.commit()

    assert stored(site, Round.policy) == ["starter", "march", "starter"]
    scored_by = [name for name in stored(site, Stage.final_q_fingerprint) if name]
    assert scored_by == stored(site, Round.fingerprint) == ["starter", "march", "starter"]


def test_a_suspension_reaches_suggestions_on_screen_and_writing_goes_on(site, desk, loads, run):
    shown = desk.ask(ESPRESSO)
    desk.on_round(suggestions.accept, 0)

    run("policies", "suspend", "starter")

    assert (desk.view["policy"]["state"], desk.stage["round"]) == ("suspended", None)
    desk.on_stage(suggestions.undo)
    for refused in (
        [suggestions.accept, shown["id"], 1],
        [suggestions.undo, True],
        [suggestions.ask],
    ):
        with pytest.raises(PolicyUnavailable, match="suspended the policy starter"):
            desk.on_stage(*refused)
    desk.commit()
    assert (desk.view["stages"][0]["text"], loads["starter"].scored) == (ESPRESSO, [])

    resume_policy(site, COMMAND_LINE, "starter")
    site.policy.wait()
    assert desk.view["stages"][0]["final_q"] == q_of(ESPRESSO)


def test_an_answer_in_flight_is_logged_but_never_shown(site, desk, loads):
    loads["starter"].before_answering = lambda: suspend_policy(site, COMMAND_LINE, "starter")

    with pytest.raises(PolicyUnavailable, match="suspended"):
        desk.ask(ESPRESSO)
    resume_policy(site, COMMAND_LINE, "starter")

    assert (stored(site, Round.shown), desk.stage["round"]) == ([False], None)


def test_a_suspension_halts_a_studys_run_and_the_study_holds_its_policy(
    site, desk, loads, tmp_path
):
    desk.commit(ESPRESSO)
    add(site, "march")
    loads["march"].before_answering = lambda: suspend_policy(site, COMMAND_LINE, "march")
    lab = Lab(site, tmp_path)

    lab.do(logged.draw_from_log, Sample(systems=["policy march"]))
    site.policy.wait()

    assert "suspended" in lab.view["problem"]
    assert lab.view["awaited"] == 1
    assert versions.policy_systems(site) == ["policy starter"]
    with pytest.raises(Refused, match="rating study"):
        delete_policy(site, COMMAND_LINE, "march")


def test_a_session_without_suggestions_has_no_q_and_is_refused_any(desk, loads):
    change(desk, policy=NO_POLICY)

    with pytest.raises(Refused, match="no suggestions"):
        desk.ask(ESPRESSO)
    desk.commit()

    assert (desk.view["policy"]["state"], desk.view["stages"][0]["final_q"]) == ("none", None)
    assert loads["starter"].requests == loads["starter"].scored == []


@pytest.mark.parametrize(
    "then", [lambda desk: desk.do(screen_context, 1), lambda desk: desk.commit()]
)
def test_a_session_without_suggestions_keeps_the_policys_eye_for_risk(desk, then):
    change(desk, policy=NO_POLICY)
    desk.write("Walk.", context=VEILED_RISK)
    assert desk.view["risk"] == []

    then(desk)

    assert desk.view["risk"] == ["Stage 1: the text mentions suicide or self-harm."]


def test_a_risk_that_screening_found_survives_an_export_and_import(site, desk, tmp_path):
    change(desk, policy=NO_POLICY)
    desk.commit("Walk.", context=VEILED_RISK)
    export(site, COMMAND_LINE, tmp_path / "out.jsonl", identified=True)
    elsewhere = Site(Settings(home=tmp_path / "elsewhere"))

    import_file(elsewhere, COMMAND_LINE, tmp_path / "out.jsonl", Options())

    assert stored(elsewhere, Stage.risk_found) == [True, False]
    elsewhere.database.close()


def test_a_frozen_library_gains_nothing_but_still_loses_what_is_retired(site, desk, loads):
    for text in ("Water the zinnias.", "Feed the hens."):
        add_entry(site, COMMAND_LINE, text)
    with site.database.read() as db:
        version = site_library(db).version
    change(desk, library_version=version)
    add_entry(site, COMMAND_LINE, "Sweep the yard.")
    retire_entry(site, COMMAND_LINE, "Feed the hens.")

    desk.ask(ESPRESSO)

    assert [entry.text for entry in loads["starter"].requests[0].library] == ["Water the zinnias."]
    assert stored(site, Round.library_version) == [version]


@pytest.mark.parametrize("label", ["elsewhere", "unpromoted", ""])
def test_an_imported_session_is_served_by_the_active_policy(site, march, desk, tmp_path, label):
    add(site, "unpromoted")
    (tmp_path / "in.csv").write_text(f"session,draft,stages,policy\nold,Walk.,2,{label}\n")
    import_file(site, COMMAND_LINE, tmp_path / "in.csv", Options())
    desk.id = "old"
    change(desk, clinician_id=desk.actor.id)

    desk.ask(ESPRESSO)

    assert stored(site, Round.policy) == ["march"]


def test_a_session_extended_after_its_policy_was_deleted_gets_the_active(site, march, open_desk):
    desk = open_desk("P1", 1)
    desk.commit(DECAF)
    promote_policy(site, COMMAND_LINE, "starter")
    delete_policy(site, COMMAND_LINE, "march")

    desk.do(sessions.plan_session, 2, date.today())
    desk.ask(ESPRESSO)

    assert stored(site, Round.policy) == ["starter"]


def test_a_policy_that_changed_after_its_promotion_is_not_loaded(site, desk):
    write_policy(add(site, "march"), task="another")
    change(desk, policy="march")

    with pytest.raises(PolicyUnavailable, match="has changed since it was made"):
        desk.ask(ESPRESSO)


def test_the_least_recently_used_policy_goes(site, loads):
    *held, extra = names = [f"arm{number}" for number in range(MOST_LOADED + 1)]
    for name in names:
        add(site, name)

    for name in (*held, *reversed(held), extra, held[0], held[-1]):
        with site.policy.turn(name) as policy:
            assert policy.fingerprint == name

    assert loads.order == ["starter", *held, extra, held[-1]]
    assert site.policy.warm("starter") == "idle"


def test_a_slow_load_is_on_no_requests_thread_and_the_user_is_told(site, desk, monkeypatch, policy):
    monkeypatch.setattr(runner, "PATIENCE", 0)
    done, threads = Event(), []

    def load(name):
        threads.append(current_thread().name)
        done.wait(60)
        return policy

    site.policy = runner.PolicyRunner(load, site.policy.usual)
    site.policy.start()

    with pytest.raises(PolicyUnavailable, match="still loading"):
        desk.ask(ESPRESSO)
    assert desk.view["policy"]["state"] == "loading"
    done.set()
    site.policy.wait()

    assert desk.ask()["status"] == "suggested"
    assert threads == ["policy"]
