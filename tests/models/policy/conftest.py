import pytest

from models.policy.policy import Policy
from models.starter import STARTER_FOLDER


@pytest.fixture(scope="package")
def policy():
    return Policy.load(STARTER_FOLDER)
