import json

import pytest

CLEAN = """item,rater,system,fluent,kept
1,ann,ours,5,4
1,bob,ours,4,4
1,ann,theirs,2,5
1,bob,theirs,3,
2,ann,ours,3,5
2,bob,ours,4,5
"""


@pytest.fixture
def report(tmp_path, run):
    """The command's JSON for a table, or its message if it refuses."""

    def report(table, *options, as_json=True):
        (tmp_path / "ratings.csv").write_text(table, encoding="utf-8")
        refusal, out = run("ratings", "report", "ratings.csv", *options, *["--json"] * as_json)
        return refusal or (json.loads(out) if as_json else out)

    return report


def test_the_public_fields(report, home):
    found = report(CLEAN)

    public = {n: [s[key] for key in ("n", "success", "means")] for n, s in found["systems"].items()}
    assert public == {
        "ours": [2, 0.5, {"fluent": 4.0, "kept": 4.5}],
        "theirs": [1, 0.0, {"fluent": 2.5, "kept": 5.0}],
    }
    kept = found["agreement"]["kept"]
    assert [kept[name] for name in ("alpha", "kappa", "icc", "pearson", "raw")] == [1] * 5
    assert not home.exists()


@pytest.mark.parametrize(
    "table",
    [
        "Pilot ratings\n\n" + CLEAN.replace(",", ";").replace(";5", ";5,0"),
        CLEAN.replace("item,rater", " Item ,RATER").replace("2,ann,ours", "2, Ann ,OURS"),
        CLEAN.replace("3,\n", "3,NA\n") + "\n,,,,\n3,ann,ours,,\n",
        CLEAN.replace(",5", ",5 - Excellent"),
        CLEAN.replace("2,bob,ours", "2.0,bob,ours."),
        CLEAN.replace("1,ann,ours", "1,ANN,Ours."),
        CLEAN + "1,ann,ours,5,4\n",
        CLEAN.replace("kept\n", "kept,site,comment\n").replace("4,4\n", "4,4,Leeds,2\n"),
        CLEAN.replace("kept\n", "kept,stage,rated\n").replace("4,4\n", "4,4,2,03-Jan-2027\n"),
        CLEAN.replace("kept\n", "kept,harmful,context\n").replace("4,4\n", "4,4,1,Tired.\n"),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_report(report, table):
    assert report(table) == report(CLEAN)


@pytest.mark.parametrize("value", ["0", "6", "-1", "3.5", "good", "inf"])
def test_a_value_outside_the_scale_is_refused_with_its_row(report, value):
    message = report(CLEAN.replace("theirs,2", f"theirs,{value}"))

    assert "Row 4" in message
    assert "`fluent`" in message


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("item,fluent\n1,4\n", "`rater`"),
        ("item,rater,fluent\n1,ann,4\n2,,4\n", "Row 3 has no `rater`"),
        ("item,rater,verdict\n1,ann,fine\n", "No column holds ratings"),
        ("item,rater,model,fluent\n1,ann,ours,4\n1,ann,theirs,2\n", "Row 3 has the item"),
        ("item,rater,system,q\n" + "".join(f"1,ann,s{n},4\n" for n in range(51)), "limit is 50"),
    ],
)
def test_a_table_that_cannot_be_understood_is_refused_with_the_cause(report, table, cause):
    assert cause in report(table)


def test_options_name_the_questions_and_allow_repeats(report):
    table = "item,rater,Fluent,age\n1,ann,1,40\n1,ann,3,40\n1,bob,5,31\n"

    found = report(table, "--question", "Fluent", "--repeats")

    assert found["systems"]["all"]["means"] == {"fluent": 3.5}


def test_a_question_may_be_called_context_and_a_system_by_its_version(report):
    systems = report("item,rater,system,fluent,context\n1,ann,1.0,5,2\n1,ann,1.1,5,4\n")["systems"]

    assert {name: system["success"] for name, system in systems.items()} == {"1.0": 0, "1.1": 1}


def test_a_text_of_two_systems_is_credited_to_both(report):
    table = "item,rater,systems,source,output,q\n1,ann,a|b,Hi.,Hi.,5\n1,ann,b|a,Hi.,Hi.,4\n"

    systems = report(table)["systems"]

    assert [systems[name]["unchanged"]["means"]["q"] for name in "ab"] == [4.5, 4.5]


def test_what_is_undefined_is_null_and_is_explained(report):
    table = "item,rater,q\n1,ann,4\n2,bob,5\n"

    assert report(table)["agreement"]["q"]["alpha"] is None
    assert "Undefined because no output was rated by two raters." in report(table, as_json=False)
