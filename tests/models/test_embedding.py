import numpy as np

from models import embedding
from models.embedding import Embedder
from models.policy.measures import Meaning

TEXTS = ["Walk after lunch, then rest.", "Nap.", "Call Dr Núñez. " * 200, "Nap.", "Sleep more."]


def test_it_computes_what_transformers_computes():
    np.testing.assert_allclose(Embedder(by_words=False)(TEXTS), Meaning()(TEXTS), atol=2e-3)


def test_a_text_is_embedded_once_while_it_is_remembered(monkeypatch):
    monkeypatch.setattr(embedding, "REMEMBERED", 2)
    embed, asked = Embedder(by_words=True), []
    sums = embed._word_sums
    embed._word_sums = lambda texts: asked.extend(texts) or sums(texts)

    first, second = embed(["a", "b", "a", "c"]), embed(["a", "b", ""])

    assert asked == ["a", "b", "c", "b"]
    assert (first[:2] == second[:2]).all() and not second[2].any()
