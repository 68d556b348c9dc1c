"""`stagewise suggest`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from collab.access import COMMAND_LINE
from collab.batch import public_fields, suggest_rows
from collab.cli.common import PolicyName, open_site, tell
from collab.errors import Refused
from models.policy.suggestion import CAUTIONS, Suggestion
from storage.files.reader import Row, read_table

Encoding = Annotated[
    str | None, Option(help="A text file's encoding, if not UTF-8, UTF-16 or Windows-1252.")
]


def suggest(
    text: Annotated[str | None, Argument(help="The draft.")] = None,
    input_file: Annotated[
        Path | None,
        Option(
            "--input",
            help="A table with `text`: csv, tsv, xlsx, parquet or jsonl.",
            exists=True,
            dir_okay=False,
        ),
    ] = None,
    context: Annotated[str, Option(help="The patient's state, where a row gives none.")] = "",
    cautions: Annotated[str, Option(help=f"Any of {', '.join(CAUTIONS)}, with commas.")] = "",
    policy: PolicyName = None,
    task: Annotated[
        str | None, Option(help="The task whose locks apply. By default, the policy's own.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON line per input.")] = False,
    encoding: Encoding = None,
) -> None:
    """Suggest refinements for a draft, or for each row of a file. Nothing is stored."""
    if (text is None) == (input_file is None):
        raise Refused("Give either a text or --input FILE.")
    rows = read_table(input_file, "text", encoding) if input_file else [Row(1, {"text": text})]
    defaults = {"context": context, "cautions": cautions}
    answers = suggest_rows(open_site(), COMMAND_LINE, rows, defaults, policy, task)
    refused = 0
    for row, answer in zip(rows, answers, strict=True):
        if isinstance(answer, Suggestion):
            print(json.dumps(public_fields(answer)) if as_json else _readable(answer), flush=True)
            continue
        refused += 1
        message = f"Line {row.line}: {answer}" if input_file else str(answer)
        if as_json:
            print(json.dumps({"error": message}), flush=True)
        tell(f"Error: {message}")
    raise typer.Exit(1 if refused else 0)


def _readable(answer: Suggestion) -> str:
    lines = [f"Draft (Q {answer.q:.2f}): {answer.text}"]
    if answer.risk:
        lines.append("The text mentions suicide or self-harm. Assess risk.")
    lines.append(answer.reason)
    for place, candidate in enumerate(answer.candidates, 1):
        mark = " (recommended)" if candidate.text == answer.recommended else ""
        lines.append(f"  {place}. {candidate.text}{mark}")
        lines.append(
            f"     Q {candidate.q:.2f} ({candidate.q - answer.q:+.2f}), NLL {candidate.nll:.2f}, "
            f"similarity {candidate.similarity:.2f}, from {candidate.source}"
        )
    lines += [
        f"  [{sentence.state}] {answer.text[sentence.start : sentence.end]} {sentence.reason}"
        for sentence in answer.sentences
        if sentence.state not in ("edited", "kept")
    ]
    return "\n".join(lines) + "\n"
