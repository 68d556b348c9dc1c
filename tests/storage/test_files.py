import csv
import stat
from datetime import UTC, date, datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from storage.files import cells, rows
from storage.files.reader import UnreadableTable, open_table, read_table
from storage.files.writer import write_json_lines, write_table

CLEAN = [{"text": "Rest, then walk.", "context": "Café ≥ 2"}, {"text": "NA", "context": "007"}]
WALKS = "Walk for ten minutes after lunch.\n" * 100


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
        (
            "wrapped.csv",
            '"Our\ndrafts"\ntext,context,"Notes\n(free)"\n"Rest, then walk.",Café ≥ 2,\nNA,007,',
        ),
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
    book.active.append(["About this workbook"])
    sheet = book.create_sheet()
    for values in ([], ["Drafts"], ["Text", "Context"], CLEAN[0].values(), [], CLEAN[1].values()):
        sheet.append([None, *values])
    book.save(tmp_path / "a.xlsx")

    rows = read_table(tmp_path / "a.xlsx", "text")

    assert [(row.line, row.cells) for row in rows] == [(4, CLEAN[0]), (6, CLEAN[1])]
    with pytest.raises(UnreadableTable, match="No column is named `draft`"):
        read_table(tmp_path / "a.xlsx", "draft")


def test_line_breaks_in_a_cell_stay_as_they_are(read):
    assert read("a.csv", 'text\r\n"Walk.\r\nRest."\r\n')[0].cells == {"text": "Walk.\r\nRest."}


def test_a_tsv_may_leave_its_quotation_marks_unquoted(read):
    rows = read("a.tsv", 'text\tn\n"No," she said.\t1\n"Yes"\t2\n')

    assert [row.cells["text"] for row in rows] == ['"No," she said.', '"Yes"']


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
    rows += read("a.jsonl", r'{"text": "Private \ud800"}')

    assert [bool(row.problem) for row in rows] == [True, True, False, True]
    assert all("Private" not in row.problem for row in rows)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "draft\nWalk.\n", "No column is named `text`"),
        ("a.csv", "text\n", "has no rows"),
        ("a.csv", 'text\nWalk.\n"Rest.\nSleep.\n', "Line 3 has a quotation mark"),
        ("a.csv", "text\nГуляйте\n".encode("cp1251"), "name its encoding"),
        ("a.csv", f"text\n{WALKS}Гуляйте утром.\n{WALKS}".encode("cp1251"), "name its encoding"),
        ("a.csv", "text\nŹle śpi. Spróbuj kłaść się wcześniej.\n".encode("cp1250"), "its encoding"),
        ("a.csv", "text\nEstá cansado, mañana irá.\n".encode() + b"It\x92s late.", "not UTF-8"),
        ("a.csv", f"n,text\n{WALKS}".encode("utf-8-sig") + b"It\x92s late.", "not UTF-8"),
        ("a.csv", "text\nMeet at the café.\nIt".encode() + b"\x92s late.\n", "name its encoding"),
        ("a.csv", "Log\nid;Body\n1;Walk, rest\n", "headers found are: id, Body"),
        ("a.csv", "", "has no rows"),
        ("a.parquet", "text\nWalk.\n", "not Parquet"),
        ("a.xlsx", "text\nWalk.\n", "not an Excel workbook"),
        ("a.xls", "", "Save it as .csv"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(read, name, content, message):
    with pytest.raises(UnreadableTable, match=message):
        read(name, content)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "text",
    ["Dr Núñez’s “café” walk – it costs 5 €.", "naïve", "It costs £5.", "Não há atenção.", "Søren"],
)
def test_excels_encodings_are_read_unasked(read, encoding, text):
    assert read("a.csv", f"text\n{text}\n".encode(encoding))[0].cells == {"text": text}


@pytest.mark.parametrize("around", ["", WALKS])
@pytest.mark.parametrize(
    "text", ["Pij więcej wody.", "Dzień dobry", "Był smutny.", "Večer si odpočiňte.", "Dobře"]
)
def test_one_polish_or_czech_line_is_not_taken_for_western_text(read, text, around):
    content = f"text\n{text}\n{around}".encode("cp1250")

    with pytest.raises(UnreadableTable, match="cp1250"):
        read("a.csv", content)
    assert read("a.csv", content, encoding="cp1250")[0].cells == {"text": text}


@given(st.text(st.characters(categories=["L", "S", "Cf"]), min_size=1))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "odd.csv"
    path.write_text(f"text\n{text}\n", "utf-8")

    assert read_table(path, "text")[0].cells == {"text": text}


def test_another_encoding_is_read_when_it_is_named(read):
    [row] = read("a.csv", "text\nГуляйте\n".encode("cp1251"), encoding="cp1251")

    assert row.cells == {"text": "Гуляйте"}


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".parquet"])
def test_a_table_past_the_limit_is_refused_on_opening(tmp_path, monkeypatch, ending):
    write_table(tmp_path / f"a{ending}", ending, {"text": str}, [{"text": "Walk."}] * 3)
    monkeypatch.setattr(rows, "MAX_ROWS", 3)
    open_table(tmp_path / f"a{ending}", ["text"])
    monkeypatch.setattr(rows, "MAX_ROWS", 2)

    with pytest.raises(UnreadableTable, match="more than 2 rows"):
        open_table(tmp_path / f"a{ending}", ["text"])


PIECES = [*"=+-@'\"\t\r\n ,;aé1&\x01😀", "NA", "007", "_x000D_", "<r>", "</r>"]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), min_size=1, max_size=9)


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".xlsx", ".parquet"])
@given(TEXTS)
@example(["<r>a & b</r>"])
def test_every_text_comes_back_unchanged(tmp_path_factory, ending, texts):
    path = tmp_path_factory.getbasetemp() / f"back{ending}"
    write_table(path, ending, {"text": str, "n": int}, [{"text": text, "n": 1} for text in texts])

    assert [row.cells["text"] for row in read_table(path, "text")] == texts


def test_no_cell_is_a_formula(tmp_path):
    texts = [{"text": text} for text in ("=1+1", " +1", "-1", "@A1", "\t=A1", "'Tis")]
    for ending in (".csv", ".xlsx"):
        write_table(tmp_path / f"a{ending}", ending, {"text": str}, texts)

    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"][0] for row in csv.DictReader(file)] == ["'"] * 6
    assert {cell.data_type for [cell] in load_workbook(tmp_path / "a.xlsx").active} == {"s"}


@pytest.mark.parametrize(
    ("cell", "value"),
    [("0,5", 0.5), (" 1.25", 1.25), ("−3", -3), (7, 7), ("NA", None), ("1e2", 100)],
)
def test_numbers_are_read_as_they_are_spelled(cell, value):
    assert cells.number(cell) == value


@pytest.mark.parametrize("cell", ["1,234", "1.234,5", "inf", "1e999", "seven", [1]])
def test_a_doubtful_number_is_refused(cell):
    with pytest.raises(ValueError):
        cells.number(cell)


@pytest.mark.parametrize("cell", ["2026-04-03", "2026/04/03", "3.4.2026", "3 Apr 2026", "03/04/26"])
def test_dates_are_read_as_they_are_spelled(cell):
    day_first = cells.day_comes_first([cell, "25/04/2026"])

    assert cells.moment(cell, day_first).date() == date(2026, 4, 3)


@pytest.mark.parametrize("cell", ["2026-04-03 10:00 GMT+2", "3 Apr 2026 08:00 UTC"])
def test_a_times_zone_is_kept(cell):
    assert cells.moment(cell) == datetime(2026, 4, 3, 8, tzinfo=UTC)


@pytest.mark.parametrize(
    "cell", ["03/04/2026", "April 2026", "12", "2026-02-30", "0001-01-01", "3 Apr 2026 10:00 CST"]
)
def test_a_doubtful_date_is_refused(cell):
    with pytest.raises(ValueError):
        cells.moment(cell)


def test_a_failed_export_leaves_the_earlier_file_as_it_was(tmp_path):
    path = tmp_path / "out.jsonl"
    write_json_lines(path, [{"a": "é"}])

    with pytest.raises(ValueError, match="serialize"):
        write_json_lines(path, [{"a": 2}, {"a": object()}])

    assert path.read_text(encoding="utf-8") == '{"a":"é"}\n'
    assert list(tmp_path.iterdir()) == [path]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
