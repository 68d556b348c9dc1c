import numpy as np
import torch
from transformers import BertForTokenClassification

from models.pinned import ENTITIES
from models.privacy.entity_model import entity_model


def test_it_computes_what_transformers_computes():
    model = entity_model()
    ids = np.array([model.tokenizer.encode("asked ngozi to ring the clinic in Leeds").ids])
    reference = BertForTokenClassification.from_pretrained(ENTITIES.file("config.json").parent)

    with torch.no_grad():
        expected = reference(torch.tensor(ids)).logits.softmax(-1).numpy()

    padded = model.probabilities(np.pad(ids, ((0, 0), (0, 3))))
    np.testing.assert_allclose(padded[:, :-3], expected, atol=5e-3)
