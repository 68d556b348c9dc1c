"""Files on their way in and out. Each lies in a private folder, for one request only."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from fastapi import Request
from fastapi.responses import StreamingResponse

from collab.errors import Refused
from storage.files.reader import ENDINGS, UnreadableTable


@asynccontextmanager
async def uploaded(request: Request, ending: str) -> AsyncIterator[Path]:
    """The request's body as a table's file, such as `ending=".csv"`. Check the role first."""
    if ending.lower() not in ENDINGS:
        raise Refused("Choose a .csv, .tsv, .xlsx, .parquet or .jsonl file.")
    with _private_folder(request) as folder:
        path = Path(folder) / f"upload{ending}"
        with path.open("wb") as file:
            async for block in request.stream():
                file.write(block)
        try:
            yield path
        except UnreadableTable as error:
            raise Refused(str(error)) from None


def download(request: Request, filename: str, write: Callable[[Path], object]) -> StreamingResponse:
    """Send what `write` puts at the path it is given. `filename` must not be a user's text."""
    with _private_folder(request) as folder:
        path = Path(folder) / filename
        write(path)
        size, file = path.stat().st_size, path.open("rb")  # stays readable once it is removed
    headers = {
        "Content-Disposition": f'attachment; filename="{filename}"',
        "Content-Length": str(size),
    }
    return StreamingResponse(_blocks(file), headers=headers, media_type="application/octet-stream")


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        yield from iter(lambda: file.read(2**20), b"")


def _private_folder(request: Request) -> TemporaryDirectory[str]:
    parent = request.app.state.site.home / "tmp"
    parent.mkdir(mode=0o700, exist_ok=True)
    return TemporaryDirectory(dir=parent, prefix="transfer-")
