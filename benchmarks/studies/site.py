"""A scratch site with an open study of invented texts."""

from pathlib import Path

from sqlalchemy import select

from collab import accounts
from collab.access import COMMAND_LINE
from collab.ratings import studies, uploaded, views
from collab.ratings.design import Design
from collab.ratings.items import Sample
from collab.settings import Settings
from collab.site import Site
from storage.files.writer import write_csv
from storage.tables.core import User

STUDY = "benchmark"


def scratch_site(home: Path) -> Site:
    return Site(Settings(home=home, database_url=None, public_url=None))


def open_study(
    site: Site, items: int, systems: int, raters: int, each: int
) -> tuple[str, list[str]]:
    """Returns the study's id and the raters' one-time links."""
    links = [
        accounts.invite(site, COMMAND_LINE, f"rater {n}", ["annotator"]) for n in range(raters)
    ]
    with site.database.read() as db:
        ids = list(db.scalars(select(User.id)))
    study = studies.create_study(site, COMMAND_LINE, STUDY)
    names, table = [f"system {n}" for n in range(systems)], site.home / "outputs.csv"
    rows = (
        {"source": f"Invented source {item}."}
        | {name: f"Rewrite {item} by {name}." for name in names}
        for item in range(items)
    )
    write_csv(table, ["source", *names], rows)
    uploaded.draw_from_table(site, COMMAND_LINE, study, table, Sample(systems=names, size=items))
    design = views.study_view(site, COMMAND_LINE, study)["design"]
    design |= {"raters": ids, "raters_per_item": each}
    studies.design_study(site, COMMAND_LINE, study, Design(**design))
    studies.open_study(site, COMMAND_LINE, study)
    return study, links
