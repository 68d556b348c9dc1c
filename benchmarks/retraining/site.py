"""A throwaway installation, driven through the command line as a researcher would."""

import csv
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

STAGEWISE = Path(sys.executable).with_name("stagewise")


@contextmanager
def new_home() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        os.environ["STAGEWISE_HOME"] = str(Path(folder, "home"))
        os.environ.pop("STAGEWISE_DATABASE_URL", None)
        yield Path(folder)


def stagewise(*arguments: object) -> str:
    command = [*map(str, (STAGEWISE, *arguments))]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def write_table(path: Path, rows: Iterable[Mapping[str, object]]) -> Path:
    rows = list(rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
