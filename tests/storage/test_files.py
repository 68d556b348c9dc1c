import csv
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from storage.files.reader import UnreadableTable, read_table
from storage.files.writer import FORMULA_STARTS, write_csv, write_json_lines

CLEAN = [{"text": "Rest, then walk.", "context": "Café ≥ 2"}, {"text": "NA", "context": "007"}]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, "text", **options)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", 'text,context\n"Rest, then walk.",Café ≥ 2\nNA,007\n'),
        ("excel.CSV", "\ufeffText;Context;\r\nRest, then walk.;Café ≥ 2;\r\n;;\r\nNA;007;\r\n"),
        ("titled.csv", 'Drafts\n\n TEXT , context\n"Rest, then walk.", Café ≥ 2\nNA,007'),
        ("tabs.tsv", "context\ttext\nCafé ≥ 2\tRest, then walk.\n007\tNA\n"),
        (
            "lines.jsonl",
            '{"Text": "Rest, then walk.", "context": "Café ≥ 2"}\n\n'
            '{"text": "NA", "context": "007", "stages": null}',
        ),
    ],
)
def test_files_as_people_save_them_give_the_same_rows(read, name, content):
    assert [row.cells for row in read(name, content)] == CLEAN


def test_a_workbook_gives_the_same_rows_under_excels_numbers(tmp_path):
    book = Workbook()
    for cells in (["Drafts"], [], ["Text", "Context"], CLEAN[0].values(), [], CLEAN[1].values()):
        book.active.append(list(cells))
    book.save(tmp_path / "a.xlsx")

    rows = read_table(tmp_path / "a.xlsx", "text")

    assert [(row.line, row.cells) for row in rows] == [(4, CLEAN[0]), (6, CLEAN[1])]
    with pytest.raises(UnreadableTable, match="No column is named `draft`"):
        read_table(tmp_path / "a.xlsx", "draft")


def test_line_breaks_in_a_cell_stay_as_they_are(read):
    assert read("a.csv", 'text\r\n"Walk.\r\nRest."\r\n')[0].cells == {"text": "Walk.\r\nRest."}


def test_a_bad_row_is_reported_by_its_line_and_the_rest_are_read(read):
    rows = read("a.csv", 'text,stages\n"Two\nlines.",1\nRest, then walk.,2\nSleep.\n')

    assert [(row.line, row.cells.get("text")) for row in rows] == [
        (2, "Two\nlines."),
        (4, None),
        (5, "Sleep."),
    ]
    assert "more cells than the header" in rows[1].problem


def test_commas_and_semicolons_are_text_in_a_table_of_one_column(read):
    rows = read("a.csv", 'Text\nRest, then walk.\n"Nap; then swim."\n')

    assert [row.cells["text"] for row in rows] == ["Rest, then walk.", "Nap; then swim."]


def test_a_bad_json_line_does_not_quote_its_text(read):
    rows = read("a.jsonl", '{"text": "Private\n["Private"]\n{"text": "Walk.\u2028Rest."}')

    assert [bool(row.problem) for row in rows] == [True, True, False]
    assert all("Private" not in row.problem for row in rows)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "draft\nWalk.\n", "No column is named `text`"),
        ("a.csv", "text\n", "has no rows"),
        ("a.csv", 'text\nWalk.\n"Rest.\nSleep.\n', "Line 3 has a quotation mark"),
        ("a.csv", "text\nCafé\n".encode("cp1252"), "Windows-1252. Add --encoding cp1252"),
        ("a.csv", "text\nCafé\n".encode("utf-16"), "UTF-16. Add --encoding utf-16"),
        ("a.jsonl", '{"text": "Walk."}'.encode("utf-16-le"), "UTF-16. Add --encoding utf-16"),
        ("a.xlsx", "text\nWalk.\n", "not an Excel workbook"),
        ("a.xls", "", "Save it as .csv"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(read, name, content, message):
    with pytest.raises(UnreadableTable, match=message):
        read(name, content)


def test_another_encoding_is_read_when_it_is_named(read):
    assert read("a.csv", "text\nCafé\n".encode("utf-16"), encoding="utf-16")[0].cells == {
        "text": "Café"
    }


@given(st.lists(st.text("=+-@'\"\t\r\n ,;aé1", min_size=1), min_size=1, max_size=5))
def test_no_cell_is_a_formula_and_every_text_can_be_restored(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "safe.csv"
    write_csv(path, ["text"], [{"text": text} for text in texts])

    with path.open(encoding="utf-8-sig", newline="") as file:
        cells = [row["text"] for row in csv.DictReader(file)]
    assert not any(cell.lstrip().startswith(FORMULA_STARTS) for cell in cells)
    assert [cell.removeprefix("'") for cell in cells] == texts


def test_a_failed_export_leaves_the_earlier_file_as_it_was(tmp_path):
    path = tmp_path / "out.jsonl"
    write_json_lines(path, [{"a": "é"}])

    with pytest.raises(TypeError):
        write_json_lines(path, [{"a": 2}, {"a": object()}])

    assert path.read_text(encoding="utf-8") == '{"a": "é"}\n'
    assert list(tmp_path.iterdir()) == [path]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
