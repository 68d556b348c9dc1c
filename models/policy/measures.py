"""Fluency and meaning of sentences, from pretrained models that are never tuned."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn.functional import cross_entropy, normalize
from transformers import BertModel, GPT2LMHeadModel

from models.pinned import FLUENCY, MEANING
from models.policy.backbones import in_batches, load, pack_linear_layers


class Fluency:
    """Negative log-likelihood under a small language model."""

    def __init__(self) -> None:
        self._model = load(FLUENCY, GPT2LMHeadModel)
        self._tokenizer = FLUENCY.tokenizer()
        pack_linear_layers(self._model)

    def __call__(self, texts: Sequence[str]) -> list[tuple[float, int]]:
        """Each text's summed NLL, after a start token, and its number of tokens."""

        def run(ids: Tensor, mask: Tensor) -> list[tuple[float, int]]:
            real = mask[:, 1:]
            states = self._model.transformer(ids[:, :-1], use_cache=False).last_hidden_state
            nll = cross_entropy(
                self._model.lm_head(states[real]), ids[:, 1:][real], reduction="none"
            )
            return [(float(row.sum()), len(row)) for row in nll.split(real.sum(1).tolist())]

        config = self._model.config
        rows = [[config.bos_token_id, *self._tokenizer.encode(text).ids] for text in texts]
        return in_batches([row[: config.n_positions] for row in rows], run)


class Meaning:
    """Unit vectors whose dot product says how alike two sentences are in topic."""

    WIDTH = 384

    def __init__(self) -> None:
        self._model = load(MEANING, BertModel)
        self._tokenizer = MEANING.tokenizer()

    def __call__(self, texts: Sequence[str]) -> list[Tensor]:
        def run(ids: Tensor, mask: Tensor) -> Tensor:
            states = self._model(ids, attention_mask=mask).last_hidden_state
            return normalize((states * mask[..., None]).sum(1))

        positions = self._model.config.max_position_embeddings
        return in_batches([self._tokenizer.encode(text).ids[:positions] for text in texts], run)
