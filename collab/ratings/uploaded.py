"""Items from a table of sources and outputs, so that outside systems and people can take part."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from collab.access import Actor
from collab.errors import Refused
from collab.names import name_key, tidy_name
from collab.ratings.design import require_researcher
from collab.ratings.items import Sample, credit, replace_items
from collab.ratings.table import (
    SHARED_BY,
    Spellings,
    cell_text,
    check_systems,
    read_rows,
    same_text,
)
from collab.requests import check_length
from collab.site import Site
from storage.tables.ratings import StudyItem

_NOT_SYSTEMS = ("item", "id", "source", "context", "patient", "author")


@dataclass
class _Source:
    place: str
    label: str
    text: str
    context: str = ""
    patient: str = ""
    authors: set[str] = field(default_factory=set)
    outputs: dict[str, str] = field(default_factory=dict)


def table_systems(actor: Actor, path: Path) -> dict[str, object]:
    """What a table offers, so that the researcher can choose from it."""
    require_researcher(actor)
    sources = _read(path)
    return {"systems": _systems(sources), "items": len(sources)}


def draw_from_table(site: Site, actor: Actor, study_id: str, path: Path, sample: Sample) -> None:
    require_researcher(actor)
    sources = _read(path)
    if not set(sample.systems) <= set(_systems(sources)):
        raise Refused("The table lacks one of those systems. Choose the file again.")
    eligible = [source for source in sources if source.outputs.keys() & sample.systems]
    items = [_item(source, sample.systems) for source in sample.draw(eligible)]
    drawn = sample.model_dump() | {"origin": "table", "eligible": len(eligible)}
    replace_items(site, actor, study_id, items, drawn)


def _item(source: _Source, systems: list[str]) -> StudyItem:
    item = StudyItem(
        label=source.label,
        patient=source.patient,
        source=source.text,
        context=source.context,
        # A person's references may be listed under their name, as a system.
        authors=sorted(map(name_key, source.authors | source.outputs.keys())),
    )
    for system in filter(source.outputs.get, systems):
        credit(item, system, source.outputs[system])
    return item


def _systems(sources: list[_Source]) -> list[str]:
    return list(dict.fromkeys(system for source in sources for system in source.outputs))


def _read(path: Path) -> list[_Source]:
    """A row per output, with `system` and `output`; or a row per source and a column per system."""
    columns, rows = read_rows(path, ["source"], (*_NOT_SYSTEMS, "system", "output"))
    long = "system" in columns or "systems" in columns
    labelled = any("item" in row.cells for row in rows)
    sources: dict[object, _Source] = {}
    labels, names = Spellings(), Spellings(".")
    for row in rows:
        cells = defaultdict(str, {name: cell_text(row, name) for name in row.cells})
        label = labels[cells["item"]]
        if labelled and not label:
            raise Refused(f"{row.place} has no `item`, though other rows have one.")
        wording = tuple(tuple(cells[name].split()) for name in ("source", "context", "patient"))
        new = _Source(row.place.lower(), label or f"row {row.number or row.line}", cells["source"])
        source = sources.setdefault(label or (wording if long else row.line), new)
        try:
            _add(source, cells, _outputs(cells, long, names))
        except Refused as refusal:
            raise Refused(f"{row.place}: {refusal}") from None
    found = [source for source in sources.values() if source.outputs]
    if not found:
        raise Refused("The table has no outputs. Add `system` and `output` columns.")
    check_systems(len(_systems(found)))
    return found


def _outputs(cells: dict[str, str], long: bool, names: Spellings) -> dict[str, str]:
    if long:
        systems = (cells["system"] or cells["systems"]).split(SHARED_BY)
        outputs = dict.fromkeys(systems, cells["output"])
    else:
        outputs = {name: text for name, text in cells.items() if name not in _NOT_SYSTEMS}
    return {
        names[tidy_name(name.replace(SHARED_BY, "/"), "system name")]: text
        for name, text in outputs.items()
        if text
    }


def _add(source: _Source, cells: dict[str, str], outputs: dict[str, str]) -> None:
    text = cells["source"] or source.text
    if not text:
        raise Refused("It has no `source`.")
    if not same_text(text, source.text):
        raise Refused(f"Its `item` has another source in {source.place}.")
    source.context = source.context or cells["context"]
    source.patient = source.patient or name_key(cells["patient"])
    source.authors.update(filter(None, cells["author"].split(SHARED_BY)))
    check_length("source", text)
    check_length("context", source.context)
    for system, output in outputs.items():
        check_length("output", output)
        if not same_text(source.outputs.setdefault(system, output), output):
            raise Refused(
                f"Its system has another output for the source of {source.place}. "
                "Give each output its own system name, or each source its own `item`."
            )
