import json
import socket
import subprocess
import sys

import pytest

from models.policy.suggestion import Stage
from tests.scripted import ESPRESSO, TEA


def test_help_imports_neither_torch_nor_gradio():
    script = "from collab.cli.main import main; main(['--help'])"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", script], capture_output=True, text=True
    )

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "build-starter" in done.stdout
    assert "typer" in imported
    assert not imported & {"torch", "gradio"}


def test_suggest_prints_the_public_fields(run, policy):
    status, out = run(
        "suggest", ESPRESSO, "--json", "--context", "Tired.", "--cautions", "falls, Eating disorder"
    )

    answer = json.loads(out)
    assert (status, answer["status"], answer["recommended"]) == (0, "suggested", TEA)
    assert answer["candidates"][1]["edits"] == [{"start": 0, "end": 30, "text": TEA}]
    assert set(answer) == {
        *("text", "q", "status", "reason", "recommended"),
        *("sentences", "candidates", "trace", "seconds", "risk"),
    }
    assert policy.requests[0].context == "Tired."
    assert policy.requests[0].cautions == ("falls", "eating_disorder")
    assert f"2. {TEA} (recommended)" in run("suggest", ESPRESSO)[1]


def test_the_plain_answer_gives_its_reason_once(run):
    assert run("suggest", "Walk.")[1].splitlines()[1] == "Nothing in the script applies."


def test_a_bad_row_prints_an_error_in_its_place(run, tmp_path):
    rows = [{"text": " "}, {"text": "Walk."}, {"text": 7}, {"text": "Walk.", "stages": "two"}]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))

    status, out = run("suggest", "--input", "in.jsonl", "--json")

    assert status == 1
    assert [json.loads(line).get("error") for line in out.splitlines()] == [
        "Line 1: The draft is empty. Write something first.",
        None,
        "Line 3: `text` must be text.",
        "Line 4: `stages` must be a whole number.",
    ]


def test_a_table_carries_history_and_cautions_in_its_cells(run, policy, tmp_path):
    (tmp_path / "in.tsv").write_text(
        'text\tstages\thistory\tcautions\nSwim.\t3.0\t[{"draft": "Walk."}]\t["mania", "falls"]\n'
    )

    run("suggest", "--input", "in.tsv")

    [request] = policy.requests
    assert (request.stages, request.cautions) == (3, ("mania", "falls"))
    assert request.history == (Stage("", "Walk.", "Walk."),)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["suggest"], "either a text or --input"),
        (["suggest", "Walk.", "--policy", "nope"], "no policy nope"),
        (["export", "out.pdf"], ".jsonl or .csv"),
        (["export", "missing/out.csv"], "folder that exists"),
        (["export", "out.csv", "--task", "nope"], "The tasks are: intervention"),
        (["users", "reset", "Nobody"], "Nobody has that name"),
        (["users", "invite", "Ada", "--role", "king"], "The roles are"),
        (["library", "add", "Walk. Then swim."], "one sentence"),
        (["library", "retire", "Not there."], "no entry"),
    ],
)
def test_a_mistake_exits_with_one_message(run, arguments, message):
    status, out = run(*arguments)

    assert message in status
    assert out == ""


def test_serve_names_a_port_that_is_taken(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Try another --port" in run("serve", "--port", str(taken.getsockname()[1]))[0]


def test_an_invited_colleague_is_listed(run):
    assert run("users", "invite", "Dr Okafor")[1].startswith("http://127.0.0.1:7860/join/")
    assert run("users", "list")[1] == "Dr Okafor\tclinician\tinvited\n"


def test_library_changes_are_listed_and_reach_the_policy(run, policy):
    shipped = run("library", "list")[1].split("\t")[1]

    run("library", "retire", shipped)
    run("library", "add", "Water the zinnias.", "--replaces", "Let them wilt.")
    run("suggest", ESPRESSO)

    assert run("library", "list")[1].splitlines()[:2] == [
        "added\tWater the zinnias.\tLet them wilt.",
        f"retired\t{shipped}\t",
    ]
    assert policy.requests[0].retired == {shipped}
    assert [entry.text for entry in policy.requests[0].library] == ["Water the zinnias."]


def test_an_entry_that_is_brought_back_still_replaces_its_sentence(run, policy):
    run("library", "add", "Water the zinnias.", "--replaces", "Let them wilt.")
    run("library", "retire", "Water the zinnias.")
    run("library", "add", "Water the zinnias.")

    run("suggest", ESPRESSO)

    assert [entry.replaces for entry in policy.requests[0].library] == ["Let them wilt."]
