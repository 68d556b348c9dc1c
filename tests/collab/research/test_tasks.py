import shlex
from datetime import date
from pathlib import Path

import pytest

from collab import sessions
from collab.access import COMMAND_LINE
from collab.errors import Refused
from collab.outcomes import Measure, record_outcome
from collab.research.overview import research_overview
from collab.research.selection import Selection, chosen_sessions
from collab.tasks import Definition, define_task

PAIN = Definition(
    name="Pain",
    outcome_type="score",
    lowest=-2,
    highest=8,
    higher_is_better=False,
    locks=["crisis"],
    locked_phrases=["ice pack"],
)


def rewards(site, task):
    with chosen_sessions(site, COMMAND_LINE, Selection(task=task), ["training"]) as chosen:
        return [record["reward"] for _, record in chosen.records]


def test_a_score_is_kept_raw_and_mapped_in_its_direction(site, load, exported, cohort, save):
    define_task(site, COMMAND_LINE, PAIN)

    load("draft;outcome\nRest.;0,5\nRun.;8\nSit.;-2\nStand.;\n", task="pain")

    assert [r["outcome"] for r in exported() if r["task"] == "Pain"] == [0.5, 8, -2, None]
    assert rewards(site, "pain") == [0.75, 0, 1, None]
    with pytest.raises(Refused, match="Row 2, column `outcome`: it must be from -2 to 8"):
        load("draft,outcome\nRest.,9\n", task="pain")
    with pytest.raises(Refused, match="Choose a task"):
        save("out.npz", "d3rlpy-words")


def test_a_fall_in_phq9_is_measured_from_the_first_total(site, load):
    define_task(site, COMMAND_LINE, Definition(name="mood", outcome_type="phq9_fall"))

    load("session,draft,phq9_total,outcome\na,Go.,,\na,Go.,20,\na,Go.,9,2\nb,Go.,,2\n", task="mood")

    assert rewards(site, "mood") == [pytest.approx(45 / 54), None]
    charts = research_overview(site, COMMAND_LINE, Selection(task="mood"))["charts"]
    assert charts["outcome"]["stage"] == [{"x": 3, "y": pytest.approx(45 / 54), "n": 1}]


def test_a_clinician_writes_under_a_tasks_locks_and_outcome(site, desk, policy):
    define_task(site, COMMAND_LINE, PAIN)
    desk.id = sessions.start_session(site, desk.actor, "P07", task="Pain")

    desk.ask("Use an ice pack.")
    desk.commit()
    desk.do(record_outcome, [Measure(kind="outcome", value=5.5, observed_on=date.today())])

    assert (policy.requests[0].locks, policy.requests[0].locked_phrases) == (
        ("crisis",),
        ("ice pack",),
    )
    assert rewards(site, "Pain") == [0.25]
    with pytest.raises(Refused, match="does not measure it"):
        desk.do(record_outcome, [Measure(kind="helped", value=1, observed_on=date.today())])
    with pytest.raises(Refused, match="in use"):
        define_task(site, COMMAND_LINE, Definition(name="pain"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x --outcome score", "lowest and its highest"),
        ("x --outcome score --lowest 5 --highest 1", "in that order"),
        ("x --outcome score --lowest 0 --highest inf", "Check the highest"),
        ("x --highest 5", "Only a score"),
        ("x --locks poems", "What can be locked"),
        ("x --question Good?", "= between them"),
        ("x --question a=One --question A=Two", "name of its own"),
        ("Intervention", "is in use"),
    ],
)
def test_a_task_that_makes_no_sense_is_refused(run, arguments, message):
    assert message in run("tasks", "add", *arguments.split())[0]


def test_the_manuals_examples_define_their_tasks(run):
    manual = (Path(__file__).parents[3] / "docs" / "tasks.md").read_text("utf-8")
    for line in manual.replace("\\\n", " ").splitlines():
        if line.startswith("stagewise tasks add"):
            assert run(*shlex.split(line)[1:])[0] == 0

    assert run("tasks", "list")[1].splitlines()[1:] == [
        "sentiment\tbinary 0 to 1, best 1\t0 sessions",
        "toxicity\tscore 0 to 1, best 0\t0 sessions",
    ]
