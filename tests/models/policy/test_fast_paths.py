"""Each shortcut gives what transformers' plain code gives."""

import pytest
import torch
from safetensors.torch import load_file
from transformers import DebertaV2Model, GPT2LMHeadModel, T5ForConditionalGeneration

from models.pinned import EDITOR, FLUENCY, JUDGE
from models.policy.backbones import PackedLinear, apply_adapter, load, pad
from models.policy.judge import Judge
from models.starter import STARTER_FOLDER

DRAFTS = ["Skip lunch.", "Pt advised to watch the news in bed until sleep comes on its own."]


def test_the_decoder_matches_generate_and_reports_true_log_probabilities(policy):
    model, tokenizer = load(EDITOR, T5ForConditionalGeneration), EDITOR.tokenizer()
    apply_adapter(model, load_file(STARTER_FOLDER / "editor.safetensors"))
    editor = policy.encoders.editor
    states = editor.encode(DRAFTS)

    *greedy, beams = editor.decode([*states, states[0]], [1, 1, 4])

    ids, mask = pad([tokenizer.encode(text).ids for text in DRAFTS])
    expected = model.generate(ids, attention_mask=mask, max_new_tokens=40)
    assert [rows[0][0] for rows in greedy] == tokenizer.decode_batch(expected.tolist())
    assert len({text for text, _ in beams}) == 4
    assert len({text.split()[0] for text, _ in beams}) > 1
    for text, log_p in beams:
        labels = torch.tensor([tokenizer.encode(text).ids])
        loss = model(ids[:1], attention_mask=mask[:1], labels=labels).loss
        assert log_p == pytest.approx(-loss.item() * labels.shape[1], abs=0.05)


@pytest.mark.parametrize("repeats", [1, 12, 30])
def test_narrowing_the_judges_positions_changes_nothing(repeats):
    judge = Judge()
    ids, mask = pad([judge.tokens(DRAFTS[0]), judge.tokens(DRAFTS[1] * repeats)])
    judge(ids, mask)

    narrowed = judge.body(ids, attention_mask=mask.long()).last_hidden_state
    whole = load(JUDGE, DebertaV2Model)(ids, attention_mask=mask.long()).last_hidden_state

    assert torch.allclose(narrowed[mask], whole[mask], atol=1e-3)


def test_nll_is_the_language_models_own_loss(policy):
    model, tokenizer = load(FLUENCY, GPT2LMHeadModel), FLUENCY.tokenizer()
    for text, (total, tokens) in zip(DRAFTS, policy.encoders.nll(DRAFTS), strict=True):
        ids = torch.tensor([[model.config.bos_token_id, *tokenizer.encode(text).ids]])
        assert total / tokens == pytest.approx(model(ids, labels=ids).loss.item(), abs=0.01)


def test_a_packed_layer_matches_the_plain_one():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(64, 32), torch.randn(3, 5, 64)
    assert torch.allclose(PackedLinear(layer.weight, layer.bias)(inputs), layer(inputs), atol=2e-3)
