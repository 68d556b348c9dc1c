"""A researcher and annotators, acting on a study as the pages do."""

from uuid import uuid4

from collab.access import Actor
from collab.names import name_key
from collab.ratings import annotating, reports, studies, uploaded, views
from collab.ratings.annotating import Change
from collab.ratings.design import Design
from collab.ratings.items import Sample
from storage.tables.core import User

QUESTIONS = ("effective", "preserved", "fluent")
OUTPUTS = """item,source,system,output
nap,Nap all day.,ours-v7,Keep naps short.
nap,Nap all day.,rival-x,Nap all day.
tea,Drink coffee at night.,ours-v7,Drink tea at night.
tea,Drink coffee at night.,rival-x,Drink  tea at night.
"""


def add_user(site, name, *roles):
    with site.database.write() as db:
        user = User(name=name, name_key=name_key(name), roles=list(roles))
        db.add(user)
    return Actor(user.id, name, frozenset(roles))


class Lab:
    def __init__(self, site, folder):
        self.site, self.folder = site, folder
        self.researcher = add_user(site, "Rae", "researcher", "annotator")
        self.raters = [add_user(site, name, "annotator") for name in ("Ann", "Bob", "Cy")]
        self.id = studies.create_study(site, self.researcher, "Pilot")

    def do(self, use_case, *arguments, **named):
        return use_case(self.site, self.researcher, self.id, *arguments, **named)

    @property
    def view(self):
        return self.do(views.study_view)

    @property
    def report(self):
        return self.do(reports.study_report)

    def upload(self, table=OUTPUTS, systems=("ours-v7", "rival-x"), **sample):
        path = self.folder / "outputs.csv"
        path.write_text(table, encoding="utf-8")
        self.do(uploaded.draw_from_table, path, Sample(systems=list(systems), **sample))

    def open(self, raters=None, **design):
        raters = raters or self.raters
        design = {"raters": [r.id for r in raters], "raters_per_item": len(raters)} | design
        self.do(studies.design_study, Design(**self.view["design"] | design))
        return self.do(studies.open_study)

    def outputs(self, rater):
        """The rater's queue, in order, as their browser gets it."""
        first = annotating.begin_rating(self.site, rater, self.id)
        queue = []
        for _ in range(first["total"]):
            position = queue[-1]["position"] if queue else 0
            queue.append(
                annotating.output_to_rate(self.site, rater, self.id, "next", position)["output"]
            )
        return queue

    def answer(self, rater, output, *scores, seconds=5, token=None, **more):
        change = Change(scores=dict(zip(QUESTIONS, scores, strict=False)), **more)
        token = token or uuid4().hex
        return annotating.save_answer(self.site, rater, output["id"], token, change, seconds)

    def finish(self, rater, score=lambda output: 4, seconds=5):
        for output in self.outputs(rater):
            self.answer(rater, output, *[score(output)] * 3, seconds=seconds)
