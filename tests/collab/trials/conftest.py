import pytest

from collab import accounts
from tests.trial_clinic import Clinic


@pytest.fixture
def clinic(site, clinician):
    return Clinic(site, clinician)


@pytest.fixture
def colleague(site, enrol):
    return accounts.signed_in_actor(site, enrol("Dr Okafor", "clinician"))
