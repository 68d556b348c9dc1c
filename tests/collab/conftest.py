import json

import pytest

from collab import accounts, sessions, stages, suggestions, views
from collab.access import COMMAND_LINE
from collab.export import export
from collab.privacy.patients import record_consent


class Desk:
    """A clinician with one session open for a consenting patient, acting on it as the page does."""

    def __init__(self, site, actor, code="P07", planned_stages=None):
        self.site, self.actor = site, actor
        self.id = sessions.start_session(site, actor, code, planned_stages)
        record_consent(site, actor, code, training=True, rating=True, export=True)

    @property
    def view(self):
        return views.session_view(self.site, self.actor, self.id)

    @property
    def stage(self):
        return self.view["open_stage"]

    @property
    def text(self):
        return self.stage["work"]["text"]

    def do(self, use_case, *arguments, **named):
        use_case(self.site, self.actor, self.id, *arguments, **named)

    def on_stage(self, use_case, *arguments, **named):
        self.do(use_case, self.stage["number"], self.stage["revision"], *arguments, **named)

    def on_round(self, use_case, *arguments, **named):
        self.on_stage(use_case, self.stage["round"]["id"], *arguments, **named)

    def write(self, text, **more):
        stage = self.stage
        work = stages.Work(**stage["work"] | {"text": text} | more)
        revision = stage["revision"]
        self.do(stages.save_stage, stage["number"], work, revision, revision + 1, "tab")

    def ask(self, text=None, **more):
        self.write(text or self.text, **more)
        self.on_stage(suggestions.ask)
        return self.stage["round"]

    def commit(self, text=None, sent=True, **more):
        self.write(text or self.text, **more)
        self.on_stage(stages.commit_stage, sent)
        self.site.policy.wait()


@pytest.fixture
def clinician(site, enrol):
    return accounts.signed_in_actor(site, enrol("Dr Rivera", "clinician"))


@pytest.fixture
def desk(site, clinician):
    return Desk(site, clinician)


@pytest.fixture
def open_desk(site, clinician):
    return lambda *arguments, actor=clinician: Desk(site, actor, *arguments)


@pytest.fixture
def exported(site, tmp_path):
    def exported(identified=True):
        export(site, COMMAND_LINE, tmp_path / "out.jsonl", identified=identified)
        with (tmp_path / "out.jsonl").open(encoding="utf-8") as file:
            return [json.loads(line) for line in file]

    return exported
