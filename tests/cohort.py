"""Just enough imported patients to retrain on."""

from models.policy.logs import LEAST_PATIENTS
from tests.scripted import ESPRESSO, TEA


def cohort(patients=LEAST_PATIENTS, more=""):
    """A table in which the patients who were sent the better text were helped."""
    rows = [f"s{n},c{n},{ESPRESSO},{TEA if n % 2 else ESPRESSO},{n % 2}" for n in range(patients)]
    return "\n".join(["session,patient,draft,final,outcome", *rows, more])
