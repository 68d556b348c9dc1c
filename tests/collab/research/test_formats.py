"""Each format, read back as its users read it."""

import hashlib
import json
import re

import numpy as np
import pandas as pd
import pytest

from collab.errors import Refused
from collab.export import companions
from collab.privacy.patients import record_consent
from collab.research.formats import FORMATS
from collab.suggestions import keep_draft
from models.pinned import MEANING
from tests.scripted import DECAF, ESPRESSO, NAP, REWRITES, TEA

AS_TEXT = {"dtype": {"session": str}, "keep_default_na": False, "na_values": [""]}
READERS = {
    "csv": lambda path: pd.read_csv(path, **AS_TEXT),
    "tsv": lambda path: pd.read_csv(path, sep="\t", **AS_TEXT),
    "xlsx": lambda path: pd.read_excel(path, engine="openpyxl", **AS_TEXT),
    "parquet": pd.read_parquet,
}


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.mark.parametrize("ending", READERS)
def test_pandas_reads_the_table_with_missing_outcomes_missing(cohort, save, ending):
    out, manifest = save(f"out.{ending}", identified=True)

    frame = READERS[ending](out)

    assert frame["draft"].tolist() == ["Nap.", "Café?", "Swim.", "Read.", "Cook."]
    assert frame["outcome"].fillna(-1).tolist() == [-1, 1, 0, -1, 1]
    assert frame["status"].tolist() == ["finished"] * 4 + ["abandoned"]
    assert frame["phq9_total"].sum() == 21
    assert pd.to_datetime(frame["committed_at"])[2] == pd.Timestamp("2026-01-31 23:59Z")
    assert manifest["rows"] == manifest["counts"]["stages"] == 5


def test_the_wide_table_has_a_row_per_session(cohort, save):
    frame = READERS["csv"](save("out.csv", "wide", identified=True)[0]).set_index("session")

    assert frame.loc["a", ["final_1", "edited_1", "edited_2", "phq9_total_2"]].tolist() == [
        "Walk.",
        1,
        0,
        9,
    ]
    assert frame["stages_done"].tolist() == [2, 1, 1, 1]
    assert frame["edited_2"].isna().sum() == 3
    assert frame["reward"].fillna(-1).tolist() == [1, 0, -1, 1]


def test_pairs_set_what_was_sent_against_what_was_passed_over(story, open_desk, save):
    other = open_desk("P12")
    other.ask(NAP, context="Sleeps badly.")
    other.on_round(keep_draft)
    other.commit()
    other.commit("Walk.")

    out, manifest = save("out.jsonl", "trl", identified=True)

    first = [pair for pair in lines(out) if (pair["patient"], pair["stage"]) == ("P07", 1)]
    assert all(pair["chosen"].endswith(TEA) for pair in first)
    assert {p["rejected"].partition("0132. ")[2]: p["rejected_as"] for p in first} == {
        DECAF: "flagged",
        REWRITES[ESPRESSO][2]: "candidate",
        ESPRESSO: "draft",
    }
    kept = [(p["prompt"], p["chosen"], p["rejected"]) for p in lines(out) if p["patient"] == "P12"]
    assert kept == [
        (f"Context: Sleeps badly.\nDraft: {NAP}\nMessage:\n", NAP, t) for t in REWRITES[NAP]
    ]
    assert manifest["left_out"]["stages not sent"] == 1
    assert manifest["left_out"]["stages with nothing passed over"] == 1


@pytest.mark.parametrize("name", ["d3rlpy", "d3rlpy-words"])
def test_only_a_finished_session_with_an_outcome_terminates(cohort, save, name):
    out, manifest = save("out.npz", name)

    arrays = np.load(out)
    assert arrays["terminals"].tolist() == [0, 1, 1, 0, 0]
    assert arrays["timeouts"].tolist() == [0, 0, 0, 1, 1]
    assert arrays["rewards"].tolist() == [0, 1, 0, 0, 0]
    assert manifest["left_out"] == {"outcomes of sessions that are not finished": 1}
    observations, actions = arrays["observations"], arrays["actions"]
    assert np.linalg.norm(actions, axis=1) == pytest.approx(1, abs=1e-2)
    assert not observations[0, 768:1152].any()
    assert observations[1, 768:1152] == pytest.approx(actions[0], abs=1e-6)
    assert observations[[0, 2], 1152:].tolist() == [[1, 1, 12, -1], [1, -1, -1, -1]]


def test_both_kinds_of_embedding_come_from_the_model_that_the_manifest_names(save):
    versions = save("out.npz", "d3rlpy-words")[1]["versions"]

    assert versions["embedding"] == f"{MEANING.name}@{MEANING.revision}"


def test_training_formats_need_consent_to_training(site, story, open_desk, save):
    record_consent(site, story.actor, "P07", training=False, rating=True, export=True)
    with pytest.raises(Refused, match="refused training"):
        save("out.jsonl", "trl")
    open_desk("P12").commit("Walk.")

    assert save("out.jsonl", "trl")[1]["left_out"]["sessions whose patient refused training"] == 1
    assert save("out.csv")[1]["counts"]["sessions"] == 2


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"d3rlpy"}))
def test_every_export_is_masked_and_has_its_manifest_and_a_full_codebook(story, save, name):
    out, manifest = save(f"out{FORMATS[name].ending}", name)

    codebook, written = (path.read_text("utf-8") for path in companions(out))
    assert json.loads(written) == manifest
    assert manifest["sha256"] == hashlib.sha256(out.read_bytes()).hexdigest()
    fields, text = set(), ""
    if out.suffix == ".jsonl":
        json.loads(text := json.dumps(lines(out)), object_hook=fields.update)
    elif out.suffix == ".npz":
        fields = set(np.load(out))
    else:
        frame = READERS[out.suffix[1:]](out)
        fields, text = {re.sub(r"_\d+$", "", column) for column in frame}, frame.to_csv()
    assert {field for field in fields - {"sound"} if f"`{field}`" not in codebook} == set()
    assert not re.search(f"Maria|P07|555-0132|Rivera|{story.id}", text + written)


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"d3rlpy"}))
def test_an_empty_site_exports_no_rows(save, name):
    assert save(f"out{FORMATS[name].ending}", name)[1]["rows"] == 0


def test_datasets_loads_the_pairs_and_the_log(story, cohort, save, tmp_path):
    import datasets

    for name in ("trl", "jsonl"):
        out, manifest = save(f"{name}.jsonl", name)
        loaded = datasets.Dataset.from_json(str(out), cache_dir=str(tmp_path))
        assert len(loaded) == manifest["rows"] > 0
        assert list(loaded["session"]) == [line["session"] for line in lines(out)]


def test_d3rlpy_learns_from_the_arrays(cohort, load, save):
    d3rlpy = pytest.importorskip("d3rlpy")
    load("session,draft\nlost,Walk.\nlost,Rest.\n")

    dataset = d3rlpy.dataset.MDPDataset(**np.load(save("out.npz")[0]))

    assert [episode.terminated for episode in dataset.episodes] == [True, True, False]
    assert dataset.transition_count == 4
    learner = d3rlpy.algos.IQLConfig(batch_size=2).create()
    learner.build_with_dataset(dataset)
    assert np.isfinite(learner.update(dataset.sample_transition_batch(2))["critic_loss"])


def test_a_misspelt_policy_is_refused_and_an_unused_one_is_not(cohort, save):
    with pytest.raises(Refused, match="no policy V3. The policies are: starter, v1, v2"):
        save("out.csv", policy="V3")

    assert save("out.csv", policy="starter")[1]["rows"] == 0
