import json
from datetime import timedelta

import pytest

from collab import access, audit, sharing, sign_ins, views
from collab.access import COMMAND_LINE
from collab.errors import Refused
from storage.tables.core import now
from tests.conftest import PASSWORD


def trail(site, *filters, **named):
    events = audit.audit_trail(site, COMMAND_LINE, *filters, **named).events
    return [(event.actor, event.action) for event in reversed(events)]


def test_sign_ins_are_recorded_whether_or_not_they_succeed(site, clinician):
    for name in ("Dr Rivera", "Nobody at all"):
        with pytest.raises(Refused):
            sign_ins.sign_in(site, name, "a guess")
    sign_ins.sign_out(site, sign_ins.sign_in(site, "Dr Rivera", PASSWORD))

    assert trail(site, "SIGN") == [
        ("Dr Rivera", "failed sign in"),
        ("(nobody)", "failed sign in"),
        ("Dr Rivera", "sign in"),
        ("Dr Rivera", "sign out"),
    ]


def test_a_sitting_is_one_view_and_coming_back_is_another(site, desk, clinician, monkeypatch):
    desk.commit("Walk.")
    views.caseload(site, clinician)
    assert trail(site, "view") == [("Dr Rivera", "view session"), ("Dr Rivera", "view caseload")]

    monkeypatch.setattr(access, "now", lambda: now() + timedelta(minutes=16))
    views.session_view(site, clinician, desk.id)

    assert len(trail(site, "view session")) == 2


def test_a_patients_events_are_found_by_a_code_that_none_of_them_holds(site, open_desk, enrol, run):
    enrol("Dr Okafor", "clinician")
    open_desk("P12").write("Swim.")
    desk = open_desk("Quill")
    desk.write("Walk.")
    desk.do(sharing.share_session, "Dr Okafor")

    assert [action for _, action in trail(site, patient=" quill")][-2:] == ["view session", "share"]
    assert len(trail(site, "view", patient="Quill")) == 1
    assert not any(secret in run("audit")[1] for secret in ("Quill", "Walk", desk.id))


def test_an_identified_export_is_recorded(site, desk, exported):
    desk.commit("Walk.")
    exported(identified=True)

    assert trail(site, "export identified") == [("(command line)", "export identified")]


def test_the_command_prints_every_page_and_takes_a_search_literally(site, run):
    with site.database.write() as db:
        for number in range(audit.PAGE + 5):
            access.audit(db, COMMAND_LINE, "backup", f"file\n{number}")

    printed = [json.loads(line)["subject"] for line in run("audit", "--json")[1].splitlines()]

    assert printed == [f"file\n{number}" for number in reversed(range(audit.PAGE + 5))]
    assert len(run("audit", "--since", f"{now():%F}")[1].splitlines()) == audit.PAGE + 5
    assert run("audit", "%")[1] == run("audit", "--since", "2999-01-01")[1] == ""
