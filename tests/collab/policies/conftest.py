import pytest

from collab.access import COMMAND_LINE
from collab.policies import runner
from collab.policies.promotion import promote_policy
from collab.tasks import Definition, define_task
from tests.made_up_policies import add
from tests.scripted import ScriptedPolicy


class Loads(dict):
    """A scripted policy for each folder, by its name, and the order in which they were loaded."""

    def __init__(self):
        self.order = []

    def __missing__(self, name):
        self[name] = ScriptedPolicy()
        self[name].fingerprint = name
        return self[name]

    def __call__(self, folder):
        self.order.append(folder.name if folder.parent.name == "policies" else "starter")
        return self[self.order[-1]]


@pytest.fixture
def loads(monkeypatch):
    monkeypatch.setattr(runner, "PATIENCE", 60)  # a slow machine must not read as "still loading"
    return Loads()


@pytest.fixture
def march(site):
    """The folder of a policy that is active."""
    folder = add(site, "march")
    promote_policy(site, COMMAND_LINE, "march")
    return folder


@pytest.fixture
def charity(site):
    task = Definition(name="Charity", locks=["quotation"], locked_phrases=["Save the Children"])
    return define_task(site, COMMAND_LINE, task)
