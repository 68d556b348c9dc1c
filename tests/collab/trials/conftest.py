from random import Random

import pytest

from collab import accounts
from collab.trials import enrolling
from tests.trial_clinic import Clinic


@pytest.fixture(autouse=True)
def seeded_draws(monkeypatch):
    chance = Random(0)
    monkeypatch.setattr(enrolling, "SystemRandom", lambda: chance)


@pytest.fixture
def clinic(site, clinician):
    return Clinic(site, clinician)


@pytest.fixture
def colleague(site, enrol):
    return accounts.signed_in_actor(site, enrol("Dr Okafor", "clinician"))
