import copy
from dataclasses import replace

import pytest
import torch
from transformers import T5ForConditionalGeneration

from models.pinned import EDITOR
from models.policy.backbones import apply_adapter, load
from models.policy.editor import Editor
from models.policy.encoders import judge_features
from models.policy.labels import LABELS, Labelled, Repair
from models.policy.logs import LoggedSession
from models.policy.q import QFunction
from models.policy.suggestion import Request, Stage
from models.policy.training import loop
from models.policy.training.editor import train_editor
from models.policy.training.judge import train_judge
from models.policy.training.q import train_q

GOOD, POOR = "Eat three regular meals a day.", "Skip breakfast every day."


def test_q_at_the_first_stage_assumes_that_the_policy_repairs_the_second(policy):
    """Logged, a sound first stage averages 0.75; with the second one repaired it is worth 1."""
    sessions = [
        LoggedSession(
            (Stage("", POOR, first), Stage("", POOR, second)),
            outcome=[first, second].count(GOOD) / 2,
            planned=2,
        )
        for first in (GOOD, POOR)
        for second in (GOOD, POOR)
    ]
    torch.manual_seed(0)
    learner = replace(policy, q=QFunction().eval())

    train_q(learner, sessions * 150, seed=0)

    first = [learner.score(Request(text, stages=2, draft=POOR)) for text in (GOOD, POOR)]
    assert first == pytest.approx([1.0, 0.5], abs=0.12)


def test_a_trained_adapter_makes_the_editor_write_its_target():
    torch.manual_seed(0)
    editor = Editor(train_editor([[Repair(POOR, GOOD)]] * 14, seed=0))
    assert editor.decode(editor.encode([POOR]), [1])[0][0][0] == GOOD


def test_a_trained_adapter_makes_the_judge_tell_its_examples_apart():
    torch.manual_seed(0)
    examples = [Labelled(GOOD, {"sound": 1.0}), Labelled(POOR, {"sound": 0.0})] * 96
    judge = train_judge(examples, seed=0)

    features = torch.stack(judge_features(judge)([(None, GOOD), (None, POOR)]))
    good, poor = features @ judge["head.weight"][LABELS.index("sound")].float()
    assert good > poor + 0.5


def test_an_interrupted_fit_resumes_to_the_same_weights(tmp_path):
    torch.manual_seed(0)
    whole, batches = torch.nn.Linear(3, 1), list(torch.randn(120, 4, 3))
    resumed = copy.deepcopy(whole)

    def fit(model, fail_at=None, checkpoint=None):
        def loss_of(batch):
            if fail_at is not None and batch is batches[fail_at]:
                raise KeyboardInterrupt
            return (model(batch) - 1).square().mean()

        loop.fit(model, batches, loss_of, 0.01, "test", checkpoint)

    fit(whole)
    with pytest.raises(KeyboardInterrupt):
        fit(resumed, 70, tmp_path / "checkpoint")
    fit(resumed, 10, tmp_path / "checkpoint")  # would fail again if it started over

    assert torch.equal(whole.weight, resumed.weight)


def test_naming_a_worse_rewrite_pushes_it_further_down_than_the_target_alone_does():
    worse = "Skip breakfast on most days."

    def margin(repair):
        torch.manual_seed(0)
        model, tokenizer = load(EDITOR, T5ForConditionalGeneration), EDITOR.tokenizer()
        apply_adapter(model, train_editor([[repair]] * 4, seed=0))
        source, *targets = (torch.tensor([tokenizer.encode(t).ids]) for t in (POOR, GOOD, worse))
        good, bad = (model(source, labels=ids).loss.item() * ids.shape[1] for ids in targets)
        return bad - good

    assert margin(Repair(POOR, GOOD, worse)) > margin(Repair(POOR, GOOD))
