"""The policy that ships with the package, and the data it is built from."""

from pathlib import Path

STARTER_FOLDER = Path(__file__).parent / "policy"
DATA_FOLDER = Path(__file__).parent / "data"
