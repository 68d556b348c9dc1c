import csv

import pytest

from collab.ratings import reports
from tests.rating_lab import Lab


@pytest.fixture
def lab(site, tmp_path):
    return Lab(site, tmp_path)


@pytest.fixture
def exported_ratings(lab, tmp_path):
    def exported_ratings(history=False):
        lab.do(reports.export_ratings, tmp_path / "ratings.csv", history)
        with (tmp_path / "ratings.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return exported_ratings
