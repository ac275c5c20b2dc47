import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genel import Document, GenelError, Link, LinkedDocument, Mention
from genel.formats import read_documents, write_links

CSV = """\
id,token,entity_tag,full_mention,wiki_url
0,-DOCSTART- (1 NA),,,
1,NA,B,NA,--NME--
2,null,,,
3,New,B,New York,?
4,York,I,New York,
5,",",,,
6,,,,
7,None,B,None,http://en.wikipedia.org/wiki/None
8,-DOCSTART- (2 Empty),,,
"""
TSV = """\
-DOCSTART- (1 NA)
NA\tB\tNA\t--NME--
"
New\tB\tNew York\tNew_York\thttp://en.wikipedia.org/wiki/New_York\t1\t/m/1
York\tI\tNew York\tNew_York\thttp://en.wikipedia.org/wiki/New_York\t1\t/m/1

won
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="input.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return list(read_documents(tmp_path / name))

    return read


def test_the_competitions_csv(read):
    mentions = Mention(8, 16, rows=(3,)), Mention(19, 23, "http://en.wikipedia.org/wiki/None", rows=(7,))
    assert read(CSV) == [
        Document("1 NA", "NA null New York ,\nNone", mentions, tuple(range(8))),
        Document("2 Empty", "", (), (8,)),
    ]


def test_a_quote_that_stands_alone_is_a_token(read):
    rows = 'id,token,entity_tag,note,wiki_url\n1,",,,\n2,Paris,B,"two\nlines",?\n3,",,,\n4,Rome,B,,?\n'
    (document,) = read(rows)
    assert (document.text, len(document.mentions)) == ('" Paris " Rome', 2)


def test_aidas_tsv(read):
    (document,) = read(TSV, "aida.TSV")
    assert document.text == 'NA " New York\nwon'
    assert document.mentions == (Mention(5, 13, "http://en.wikipedia.org/wiki/New_York", rows=(3,)),)


@pytest.mark.parametrize(
    "saved",
    [
        CSV.replace("entity_tag", "entity_label"),
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        "Test set, second try\n\n" + CSV.replace("id,token", "ID, Token") + "\n,,,,\n",
        CSV.replace(",", ";").replace('";"', ","),
        CSV.replace(",", "\t").replace('"\t"', ","),
        CSV.replace(",,,\n", "\n").replace(",B,", ",b,"),
        "".join(f"{number or ''},{line}\n" for number, line in enumerate(CSV.splitlines())),
    ],
)
def test_the_csv_as_people_save_it(read, saved):
    assert read(saved) == read(CSV)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("token", "word"), "input.csv, row 1: no column token"),
        (CSV.replace("3,New,B", "x,New,B"), "row 5: id 'x'"),
        (CSV.replace("3,New,B", "3,New,I"), "row 5: tag I follows no B"),
        (CSV.replace("3,New,B", "3,New,"), "row 5: '\\?' stands on a row with no tag"),
        (CSV.replace("3,New,B", "3,New,Z"), "row 5: unknown tag"),
        (CSV.replace("2,null", '2,"null'), "row 4: .* quotes"),
        (CSV.replace("2,null", '2,"null').replace("3,New", '3,New"'), "row 4: a quote is not closed"),
        (CSV.replace("B,New York", 'B,"New York').replace("I,New York", 'I,New York"'), "row 5: a quote is not"),
        (CSV.replace("null", "nüll").encode("latin-1"), "row 4: not UTF-8"),
        (CSV.replace("3,New,B", "2,New,B"), "row 5: id 2 is given twice"),
        ("", "row 1: no column id"),
    ],
)
def test_bad_rows_are_named(read, text, message):
    with pytest.raises(GenelError, match=message):
        read(text)


@pytest.mark.parametrize(("repeated", "answered"), [("", {"3"}), ("?", {"3", "4"})])
def test_a_submission_has_every_id_and_answers_each_row_that_asks(read, tmp_path, repeated, answered):
    first, second = read(CSV.replace("York,I,New York,", "York,I,New York," + repeated))
    url = "http://en.wikipedia.org/wiki/York,_Köln"
    links = Link(8, 16, "York, Köln", url, 1, (), 1), Link(19, 23, None, None, 0, (), 0)
    write_links([LinkedDocument(first, links), LinkedDocument(second, ())], tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8").splitlines()))
    assert rows == [["id", "wiki_url"], *([id, url if id in answered else "NOT_FOUND"] for id in "012345678")]


words = st.sampled_from(["NA", "NaN", "null", "1996"]) | st.text("aé\"',;|😀", min_size=1, max_size=4)


@given(st.lists(st.tuples(st.lists(words, min_size=1, max_size=3), st.sampled_from(["", "?", "--NME--"]))))
def test_any_tokens_survive(tmp_path, phrases):
    rows = [("-DOCSTART- (1)", "", "")]
    for tokens, url in phrases:
        rows += [(token, url and "BI"[place > 0], url) for place, token in enumerate(tokens)]
    with (tmp_path / "input.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("id", "token", "entity_tag", "wiki_url"), *((i, *row) for i, row in enumerate(rows))]
        )
    (document,) = read_documents(tmp_path / "input.csv")
    assert document.text.split() == [token for tokens, _ in phrases for token in tokens]
    assert [document.surface(m) for m in document.mentions] == [" ".join(t) for t, url in phrases if url == "?"]
