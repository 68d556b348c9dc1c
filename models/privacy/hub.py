"""The pretrained files that masking reads. Unlike the policy's loader, this imports no torch."""

from pathlib import Path
from typing import NamedTuple


class Pinned(NamedTuple):
    name: str
    revision: str

    def file(self, name: str) -> Path:
        """The network is used only if the file has not been downloaded before."""
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(self.name, name, revision=self.revision))


ENTITY_MODEL = Pinned("dslim/bert-base-NER-uncased", "301540b48433e31000058882c971ddd7bc726547")
WORD_COUNTS = Pinned(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
)
"""Only its tokenizer is read, for how often 90,000 words are written with and without a capital."""
