import numpy as np
import torch
from transformers import BertForTokenClassification

from models.pinned import ENTITIES
from models.privacy.entity_model import entity_model


def test_it_computes_what_transformers_computes():
    model = entity_model()
    texts = ["asked ngozi to ring the clinic in Leeds", "Walk with Joy."]
    rows = [model.tokenizer.encode(text).ids for text in texts]
    reference = BertForTokenClassification.from_pretrained(ENTITIES.file("config.json").parent)

    with torch.no_grad():
        expected = torch.cat([reference(torch.tensor([ids])).logits[0].softmax(-1) for ids in rows])

    every_place = zip(*((ids, place) for ids in rows for place in range(len(ids))), strict=True)
    np.testing.assert_allclose(model.probabilities(*every_place), expected.numpy(), atol=5e-3)
