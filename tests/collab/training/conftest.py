import os
import sys

import pytest

from collab.access import COMMAND_LINE
from collab.research.importing import import_file
from collab.research.incoming import Options
from tests import quick_learner
from tests.cohort import cohort


@pytest.fixture(autouse=True)
def learner(monkeypatch):
    monkeypatch.setitem(sys.modules, quick_learner.MODULE, quick_learner)
    monkeypatch.setattr(os, "nice", lambda by: None)  # `train` would slow every later test
    return quick_learner


@pytest.fixture
def write(tmp_path):
    def write(content, name="in.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def load(site, write):
    return lambda content: import_file(site, COMMAND_LINE, write(content), Options())


@pytest.fixture
def enough(load):
    load(cohort())
