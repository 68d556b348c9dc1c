"""An export is three files: the data, its codebook and its manifest. Masked unless asked."""

import hashlib
import json
from collections.abc import Iterator
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from sqlalchemy import select

from collab.access import Actor, audit, require
from collab.errors import Refused
from collab.policies.folders import policy_names
from collab.records import FORMAT_VERSION, Record
from collab.research.formats import FORMATS, Output, format_name
from collab.research.selection import COUNTS, Selection, chosen_sessions, count_into
from collab.research.snapshots import snapshot_sessions
from collab.site import Site
from storage.files.writer import replacing
from storage.tables.core import EditSession

Manifest = dict[str, Any]
EVERYTHING = Selection()


def export(
    site: Site,
    actor: Actor,
    out: Path,
    selection: Selection = EVERYTHING,
    file_format: str | None = None,
    identified: bool = False,
    snapshot: str | None = None,
) -> Manifest:
    """Write the selected sessions, or a snapshot's, to `out`."""
    require(actor, *(["admin"] if identified else ["admin", "researcher"]))
    name = format_name(out, file_format)
    kind, out = FORMATS[name], _writable(site, out)
    if snapshot is None:
        _check_policy(site, selection.policy)
        source = chosen_sessions(site, actor, selection, kind.purposes, identified, kind.logged)
    elif selection == EVERYTHING:
        source = snapshot_sessions(site, actor, snapshot, kind.purposes, identified)
    else:
        raise Refused("A snapshot exports whole. Leave out the filters, or the snapshot.")
    counts, tasks, policies = dict.fromkeys(COUNTS, 0), dict[str, Record](), set[str]()

    def tallied() -> Iterator[Record]:
        for _, record in chosen.records:
            count_into(counts, record)
            tasks[record["task"]] = record["task_definition"]
            policies.add(record["policy"])
            yield record

    with source as chosen:
        with site.database.write() as db:
            audit(db, actor, "export identified" if identified else "export", f"{name} {out}")
        output = Output(out, chosen.left_out)
        kind.write(output, tallied())
    with out.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    manifest = {
        "file": out.name,
        "format": name,
        "sha256": digest,
        "rows": output.rows,
        "counts": counts,
        "left_out": +output.left_out,
        "not_in_this_format": kind.omits,
        "identified": identified,
        "masked_unread": chosen.masked_unread,
        "selection": chosen.selection.model_dump(mode="json"),
        "snapshot": snapshot,
        "as_of": chosen.as_of.isoformat(),
        "versions": {"stagewise": version("stagewise"), "record": FORMAT_VERSION} | output.versions,
        "policies": sorted(policies),
        "tasks": list(tasks.values()),
    }
    books = files("collab.research") / "codebooks"
    codebook = "\n".join((books / f"{n}.md").read_text("utf-8") for n in (kind.codebook, "common"))
    texts = (codebook, json.dumps(manifest, ensure_ascii=False, indent=2) + "\n")
    for path, text in zip(companions(out), texts, strict=True):
        with replacing(path) as partial:
            partial.write_text(text, "utf-8")
    return manifest


def companions(out: Path) -> tuple[Path, Path]:
    return out.with_name(f"{out.name}.codebook.md"), out.with_name(f"{out.name}.manifest.json")


def export_summary(manifest: Manifest) -> list[str]:
    """What was written and what was not, in sentences."""
    counts = manifest["counts"]
    lines = [
        f"Sessions: {counts['sessions']:,}. Stages: {counts['stages']:,}. "
        f"With an outcome: {counts['with_outcome']:,}. Rows written: {manifest['rows']:,}.",
        *(f"Left out, {reason}: {count:,}." for reason, count in manifest["left_out"].items()),
    ]
    if omitted := manifest["not_in_this_format"]:
        lines.append(f"Not in this format: {omitted[0].lower()}{omitted[1:]}")
    if not manifest["identified"]:
        lines.append(
            "Ids are pseudonyms, dates are shifted, and names and numbers are masked. "
            "Masking can miss things: read the file before you share it."
        )
    if unread := manifest["masked_unread"]:
        lines.append(
            f"Doubtful words masked unread: {unread:,}. Many are no names. "
            "Each further export, unless of a snapshot, clears more of them."
        )
    return lines


def _check_policy(site: Site, name: str | None) -> None:
    """A misspelt name would otherwise give an empty file."""
    if name is None:
        return
    with site.database.read() as db:
        used = db.scalars(select(EditSession.policy).distinct())
        known = sorted({*used, *policy_names(site.folder.policies)})
    if name not in known:
        raise Refused(f"There is no policy {name}. The policies are: {', '.join(known)}.")


def _writable(site: Site, out: Path) -> Path:
    out = out.resolve()
    if not out.parent.is_dir() or any(
        p.exists() and not p.is_file() for p in (out, *companions(out))
    ):
        raise Refused(f"Cannot write {out}. Name a file in a folder that exists.")
    if out.parent == site.home and out.name.startswith("stagewise.db"):
        raise Refused("That is the database itself. Name another file.")
    return out
