"""`genel predict` on a user's own tables, with a stand-in for the linker."""

import csv
import gzip
import re
import tracemalloc
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import batched
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from genel.cli.options import LinkerOptions
from genel.documents import Link, Mention
from genel.formats.frames import link_table
from genel.formats.tables import excel
from genel.formats.tables.columns import added_columns

ADDED = list(added_columns(several_kbs=False))
FORMATS = ["csv", "tsv", "parquet", "xlsx"]
FIRMS = [
    ["Id", "Company", "Since"],
    ["007", "Apple", "2024-01-05"],
    ["010", "", "1/2/24"],
    ["-5", " Nobody, Inc. ", ""],
]


class StandIn:
    """Finds capitalised words, and links each mention but Nobody to itself."""

    fingerprint, device = "stand-in", SimpleNamespace(type="cpu")

    def __init__(self):
        self.texts = []

    def chunks(self, documents):
        return map(list, batched(documents, 2, strict=False))

    def link_chunks(self, chunks):
        return (list(self.link_documents(chunk)) for chunk in chunks)

    def link_documents(self, documents):
        for document in documents:
            self.texts.append(document.text)
            found = [Mention(*word.span()) for word in re.finditer(r"[A-Z]\w+", document.text)]
            yield [self.link(document, mention) for mention in (found if document.raw else document.mentions)]

    def link(self, document, mention):
        title = None if "Nobody" in (name := document.surface(mention)) else name
        about = {"entity_id": title and "042", "description": title and "=a thing"}
        return Link(mention.start, mention.end, title, None, 0.5, (), 0.5, mention.type, **about)


@pytest.fixture(autouse=True)
def linker(monkeypatch, tmp_path):
    linker = StandIn()
    monkeypatch.setattr(LinkerOptions, "load", lambda self, **overrides: linker)
    monkeypatch.chdir(tmp_path)
    return linker


@pytest.fixture
def predict(genel):
    def run(name, out="out.csv", *options):
        status, _, messages = genel("predict", name, "--out", out, *(options or ["--mention-column", "company"]))
        assert status == 0, messages
        return read(out)

    return run


@pytest.fixture
def refusal(genel):
    def run(name, *options, out="out.csv"):
        status, _, messages = genel("predict", name, "--out", out, *options)
        assert (status, messages.count("\n")) == (2, 1) and not Path(out).exists()
        return messages

    return run


def write(name, rows):
    if name.endswith(".parquet"):
        pq.write_table(pa.table(list(map(list, zip(*rows[1:]))), rows[0]), name)
    elif name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(name)
    else:
        with open(name, "w", newline="") as file:
            csv.writer(file, delimiter="\t" if name.endswith(".tsv") else ",").writerows(rows)
    return name


def save(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def read(name):
    if name.endswith(".parquet"):
        table = pq.read_table(name)
        return [table.column_names, *(list(row.values()) for row in table.to_pylist())]
    if name.endswith(".xlsx"):
        return [list(row) for row in openpyxl.load_workbook(name, data_only=True).active.values]
    with open(name, newline="") as file:
        return list(csv.reader(file, delimiter="\t" if name.endswith(".tsv") else ","))


def as_strings(rows):
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("out", FORMATS)
def test_a_column_of_names_gives_a_row_for_each_row(predict, source, out):
    description = "'=a thing" if out in ("csv", "tsv") else "=a thing"
    assert as_strings(predict(write(f"in.{source}", FIRMS), f"out.{out}")) == [
        FIRMS[0] + ADDED,
        [*FIRMS[1], "Apple", "0", "5", "Apple", "", "042", "0.5", description],
        FIRMS[2] + [""] * 8,
        [*FIRMS[3], "Nobody, Inc.", "1", "13", "", "", "", "0.5", ""],
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_a_column_of_texts_gives_a_row_for_each_link(predict, format):
    texts = ['😀 Paris,\n"Texas"', "no name", "", "ask Nobody", '😀 Paris,\n"Texas"']
    name = write(f"in.{format}", [["id", "Body Text"], *([f"0{n}", text] for n, text in enumerate(texts))])
    rows = as_strings(predict(name, f"out.{format}", "--text-column", "body_text"))[1:]
    assert [row[0] + row[5] for row in rows] == ["00Paris", "00Texas", "01", "02", "03", "04Paris", "04Texas"]
    assert all(text == texts[int(id)] and text[int(a or 0) : int(b or 0)] == span for id, text, span, a, b, *_ in rows)


@pytest.mark.parametrize("format", FORMATS)
def test_a_table_with_no_rows(predict, format):
    assert predict(save("in.csv", "company\n"), f"out.{format}") == [["company", *ADDED]]


def test_standard_output_and_the_count(genel):
    _, printed, messages = genel("predict", write("in.csv", FIRMS + FIRMS[1:]), "--mention-column=company", "--out=-")
    assert len(printed.splitlines()) == 7 and "Linked 2 of 4 mentions" in messages


def test_rows_that_differ_only_in_numbers_are_linked_once(predict, linker):
    header = ["id", "company", "town", "sum", "day", "mail", "year"]
    towns = ["Paris", "Paris", "Oslo"] * 1000
    rows = [
        [f"A-{n}", "Total", town, n / 7, f"{n} Jan", f"{'a' * (n % 9)}@b.org", 1999] for n, town in enumerate(towns)
    ]
    options = ["--mention-column", "company", "--context", "oil firms"]
    assert len(predict(write("in.csv", [header, *rows]), "out.csv", *options)) == 3001
    assert linker.texts == ["oil firms: Total, Paris, 1999", "oil firms: Total, Oslo, 1999"]


def test_a_stopped_job_goes_on(predict, linker, monkeypatch):
    name = write("in.csv", [["company"], *(["ABCDE"[n % 5]] for n in range(9))])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(linker, "link", lambda d, m: 1 / 0 if d.text == "C" else StandIn.link(linker, d, m))
        predict(name)
    linker.texts.clear()
    assert "".join(row[4] for row in predict(name)[1:]) == "ABCDEABCD" and linker.texts == ["C", "D", "E"]


def test_memory_does_not_follow_the_number_of_distinct_names(genel, linker):
    def peak(count):
        name = write("in.csv", [["company"], *([f"{n:0200}"] for n in range(count))])
        tracemalloc.start()
        genel("predict", name, "--mention-column", "company", "--out", "out.csv")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    linker.link_documents = lambda documents: ([linker.link(d, *d.mentions)] for d in documents)
    peak(1)
    assert peak(3000) - peak(1000) < 2000 * 50


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffid;company\r\n1;Acme, Inc.\r\n2;"B"\r\n',
        'Company\n\nid,company\n\n1,"Acme, Inc."\n,\n2,B,,\n\n',
        'Exported, by me, today\n\nid, company\n1, "Acme, Inc."\n2, B',
        "sep=|\nid|company\n1|Acme, Inc.\n2|B\n",
    ],
)
def test_files_as_people_save_them(predict, text):
    expected = [["id", "company"], ["1", "Acme, Inc."], ["2", "B"]]
    for name in (save("in.CSV", text), save("in.csv.gz", gzip.compress(text.encode()))):
        assert [row[:2] for row in predict(name)] == expected


def test_a_list_of_names(predict):
    assert [row[0] for row in predict(save("in.csv", 'company\nA, Company\n""\nB\n'))[1:]] == ["A, Company", "", "B"]
    assert [row[0] for row in predict(write("in.xlsx", [["company"], ["A"], [], ["B"], [""]]))[1:]] == ["A", "", "B"]


def test_formulas_stay_text(predict):
    cells = ["=1+1", "@SUM(A1)", "+A1", "#N/A", "-5"]
    name = write("in.csv", [["company", "=A1"], *([cell, cell] for cell in cells)])
    assert [row[1] for row in predict(name)] == ["'=A1", "'=1+1", "'@SUM(A1)", "'+A1", "#N/A", "-5"]
    assert [row[:3] for row in predict(name, "out.xlsx")[1:]] == [[cell] * 3 for cell in cells]
    assert "<f>" not in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml").decode()


def test_a_formula_of_excel_gives_its_result_or_else_its_text(predict):
    write("draft.xlsx", [["company", "sum"], ["A", 1], ["B", "=1+1"], [], ["C", "=2+2"]])
    with zipfile.ZipFile("draft.xlsx") as draft, zipfile.ZipFile("in.xlsx", "w") as book:
        for part in draft.namelist():
            book.writestr(part, re.sub(rb"(2\+2</f>)<v ?/>", rb"\1<v>4</v>", draft.read(part)))
    assert [row[1] for row in predict("in.xlsx", "out.xlsx")[1:]] == [1, "=1+1", 4]


def test_the_values_and_formats_of_excel_survive(predict):
    rows = [["company", "zip", "day", "share"], ["A_x000B_", 42, date(2024, 1, 5), 0.25, "aside"], ["B", 7, None, True]]
    book = openpyxl.load_workbook(write("in.xlsx", rows))
    book.active["B2"].number_format = book.active["B3"].number_format = "00000"
    book.save("in.xlsx")
    assert predict("in.xlsx")[1][:5] == ["A\v", "00042", "2024-01-05", "0.25", "aside"]
    header, first, _ = predict("in.xlsx", "out.parquet")
    assert header[4] == "column_5" and first[1:3] == ["00042", date(2024, 1, 5)]
    assert predict("in.xlsx", "out.xlsx")[1][:5] == ["A_x000B_", 42, datetime(2024, 1, 5), 0.25, "aside"]
    assert openpyxl.load_workbook("out.xlsx").active["B2"].number_format == "00000"


def test_the_types_of_parquet_survive(predict):
    columns = {
        "company": pa.array(["Paris Texas", None]).dictionary_encode(),
        "big": [2**60 + 1, None],
        "moment": pa.array([datetime(2024, 1, 5, tzinfo=UTC), None], pa.timestamp("ns", "UTC")),
        "price": [Decimal("1.10"), None],
        "share": pa.array([0.1, float("nan")], pa.float32()),
        "tags": [["a"], []],
        "born": [date(1850, 1, 1), None],
        "view": pa.array(["a", "b"], pa.string_view()),
    }
    pq.write_table(pa.table(columns), "in.parquet")
    predict("in.parquet", "out.parquet", "--text-column", "company")
    before, after = pq.read_table("in.parquet"), pq.read_table("out.parquet").select(list(columns))
    assert after.schema == before.schema and repr(after.to_pylist()[1:]) == repr(before.to_pylist())
    spelled = [str(2**60 + 1), "2024-01-05 00:00:00+00:00", "1.10", "0.1", '["a"]', "1850-01-01"]
    assert predict("in.parquet")[1][1:7] == spelled
    assert predict("in.parquet", "out.xlsx")[1][1:7] == [*spelled[:2], 1.1, 0.1, *spelled[4:]]


def test_the_sheet_with_the_column_is_read(predict, refusal):
    book = openpyxl.load_workbook(write("in.xlsx", [["Read me"]]))
    for title in ("North", "South"):
        sheet = book.create_sheet(title)
        for row in (["Clients"], [], ["company", title], [title, title]):
            sheet.append(row)
    book.save("in.xlsx")
    assert predict("in.xlsx", "a.csv", "--mention-column", "south")[1][0] == "South"
    assert predict("in.xlsx", "a.csv", "--mention-column", "company", "--sheet", "north")[1][0] == "North"
    assert "'North', 'South' each have" in refusal("in.xlsx", "--mention-column", "company")
    assert "its sheets are 'Sheet', 'North', 'South'" in refusal("in.xlsx", "--sheet", "West")


def test_the_limits_of_excel(predict, refusal, linker, monkeypatch):
    monkeypatch.setattr(excel, "MAX_ROWS", 3)
    options = ["--text-column", "company"]
    assert "holds 3 rows" in refusal(write("in.csv", FIRMS), *options, out="out.xlsx")
    assert "row 2: a cell of" in refusal(write("in.csv", [["company"], ["a" * 200_000]]), *options, out="out.xlsx")
    assert not linker.texts
    predict(write("in.csv", [["company"], ["Aa Bb Cc Dd"]]), "out.xlsx", *options)
    sheets = pd.read_excel("out.xlsx", sheet_name=None).values()
    assert [list(sheet["link_text"]) for sheet in sheets] == [["Aa", "Bb"], ["Cc", "Dd"]]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("options", [[], ["--text-column", "body"], ["--mention-column", "Apple"]])
def test_a_wrong_or_missing_column_lists_the_others(refusal, format, options):
    assert "its columns are 'Id', 'Company', 'Since'" in refusal(write(f"in.{format}", FIRMS), *options)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("in.csv", "", "it has no header"),
        ("in.csv", "Company,COMPANY\n", "2 columns are called company"),
        ("in.csv", "company,link_url\n", "already has a column link_url"),
        ("in.csv", "id,company\n1,A\n2,B,C\n", "row 3: 3 cells under a header of 2"),
        ("in.tsv", 'id\tcompany\n1\t"A\n2\tB\n', "row 2: unexpected end of data"),
        ("in.csv", "company\nNestlé".encode("cp1252"), "row 2: not UTF-8"),
        ("in.xlsx", "company\n", "cannot be read as Excel"),
        ("in.parquet", "company\n", "cannot be read as Parquet"),
        ("in.xls", "company\n", "use .csv, .tsv, .parquet or .xlsx"),
    ],
)
def test_files_that_are_refused(refusal, name, text, message):
    assert message in refusal(save(name, text), "--mention-column", "company")


def test_options_that_are_refused(refusal):
    name = write("in.csv", FIRMS)
    assert "not both" in refusal(name, "--text-column", "id", "--mention-column", "company")
    assert "--mention-column" in refusal(name, "--text-column", "id", "--context", "firms")
    assert "cannot write a table" in refusal(name, "--text-column", "id", out="out.ttl")
    assert "no such file" in refusal("other.csv", "--text-column", "id")


def test_a_frame_of_mentions_keeps_their_types(linker):
    frame = pd.DataFrame({"Text": "Jordan, Jordan", "start": [0, 8], "end": [6, 14], "Type": ["PER", None]})
    types = []
    linker.link = lambda document, mention: types.append(mention.type) or StandIn.link(linker, document, mention)
    assert list(link_table(frame, linker.link_documents)["link_description"]) == ["=a thing"] * 2
    assert types == ["PER", None]
