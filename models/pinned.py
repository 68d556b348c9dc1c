"""The pretrained models, each at one revision, and their files. Importing this loads no torch."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub
from tokenizers import Tokenizer

_FILES = ("config.json", "tokenizer.json", "model.safetensors")


@dataclass(frozen=True)
class Pinned:
    """A model on the Hugging Face hub, pinned because adapters fit one set of weights only."""

    name: str
    revision: str

    def folder(self, files: Sequence[str] = _FILES) -> Path:
        """Where its files are. The network is used, with progress bars, only if some are absent."""
        with suppress(OSError):
            return self._fetch(files, offline=True)
        logging.getLogger(__name__).warning("Downloading %s (once only).", self.name)
        try:
            return self._fetch(files, offline=False)
        except Exception as error:
            raise OSError(
                f"{self.name} could not be downloaded ({type(error).__name__}). Check the "
                "connection to the model hub and the free disk space, then try again; finished "
                "files are kept."
            ) from error

    def file(self, name: str) -> Path:
        return self.folder([name]) / name

    def tokenizer(self) -> Tokenizer:
        """Its tokenizer, which never truncates or pads."""
        tokenizer = Tokenizer.from_file(str(self.file("tokenizer.json")))
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # "</s>" typed by a user is ordinary text
        return tokenizer

    def _fetch(self, files: Sequence[str], offline: bool) -> Path:
        folder = huggingface_hub.snapshot_download(
            self.name, revision=self.revision, allow_patterns=list(files), local_files_only=offline
        )
        for name in files:
            Path(folder, name).stat()
        return Path(folder)


EDITOR = Pinned("google/flan-t5-base", "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2")
JUDGE = Pinned(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
)
FLUENCY = Pinned("distilbert/distilgpt2", "2290a62682d06624634c1f46a6ad5be0f47f38aa")
MEANING = Pinned(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)
ENTITIES = Pinned("dslim/bert-base-NER-uncased", "301540b48433e31000058882c971ddd7bc726547")
