import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genel import Document, GenelError, Link, LinkedDocument, Mention
from genel.formats import jsonl, read_documents, write_links, write_tags


def test_fields_and_defaults(tmp_path):
    lines = '\ufeff{"id": 7, "text": "Jordan", "mentions": [{"start": "0", "end": 6.0, "candidates": ["A"]}]}\r\n\r\n'
    (tmp_path / "in.jsonl").write_bytes((lines + '{"text": "", "mentions": []}').encode())
    assert list(read_documents(tmp_path / "in.jsonl")) == [
        Document(7, "Jordan", (Mention(0, 6, candidates=("A",)),)),
        Document("1", ""),
    ]


@given(st.text(), st.text(min_size=1).filter(str.strip), st.text())
def test_what_is_written_reads_back(tmp_path, before, words, after):
    start, end = len(before), len(before + words)
    document = Document("a", before + words + after, (Mention(start, end, "T", rows=(4,)),))
    write_links([LinkedDocument(document, (Link(start, end, "T", "U", 0.5, (), 0.5),))], tmp_path / "out.jsonl")
    assert list(read_documents(tmp_path / "out.jsonl")) == [document]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "ab", "mentions": [{"start": 1, "end": 3}]}', r"span \(1, 3\) lies outside the text"),
        ('{"text": "a b", "mentions": [{"start": 1, "end": 2}]}', "covers no text"),
        ('{"text": "ab", "mentions": [{"start": 0.5, "end": 1}]}', '"start" must be a whole number'),
        ('{"text": "ab", "mentions": [{"start": 0, "end": 1, "candidates": "A"}]}', "a list of titles"),
        ('{"text": "\\ud83d", "mentions": []}', "surrogate"),
        ('{"id": "a\\ud83d", "text": "a"}', "the id has half a surrogate"),
        ('{"text": "a", "mentions": [{"start": 0, "end": 1, "candidates": ["\\ud83d"]}]}', "half a surrogate"),
        ('{"text": "a", "mentions": [{"start": 0, "end": 1, "type": "\\ud83d"}]}', "half a surrogate"),
        ('{"text": "to Rome", "mentions": [{"start": 3, "end": 6, "text": "Rome"}]}', "covers 'Rom', not its text"),
        ('{"mentions": []}', '"text" is missing'),
        ("[1]", "expected an object"),
        ('{"text": ', "not JSON"),
    ],
)
def test_bad_lines_are_named(tmp_path, line, message):
    (tmp_path / "in.jsonl").write_text("\n" + line)
    with pytest.raises(GenelError, match="in.jsonl, row 2: .*" + message):
        list(read_documents(tmp_path / "in.jsonl"))


@pytest.mark.parametrize(("encoding", "size"), [("utf-32-le", 4), ("utf-16-le", 2), ("utf-8", 1)])
def test_offsets_are_counted_as_the_mentions_texts_show(encoding, size):
    text, names = "🎉🎉🎉 Köln 🇩🇪 beat Nîmes", ["Köln", "🇩🇪", "Nîmes"]
    edges = [
        [len(text[: text.index(name) + more].encode(encoding)) // size for more in (0, len(name))] for name in names
    ]
    mentions = [{"start": start, "end": end} for start, end in edges]
    mentions[0]["text"] = "köln"
    document = jsonl.parse({"text": text, "mentions": mentions}, 0)
    assert list(map(document.surface, document.mentions)) == names


@pytest.mark.parametrize(
    ("label", "title", "nil"),
    [
        ({}, None, False),
        ({"title": "Nil"}, "Nil", False),
        ({"title": None, "url": "U"}, "U", False),
        ({"entity_id": 7}, "7", False),
        *(({"title": none}, None, True) for none in (None, "", "NOT_FOUND", "not_found", "NIL", "--NME--")),
        ({"url": "http://en.wikipedia.org/wiki/--NME--"}, None, True),
    ],
)
def test_labels(label, title, nil):
    (mention,) = jsonl.parse({"text": "a", "mentions": [{"start": 0, "end": 1} | label]}, 0).mentions
    assert (mention.title, mention.nil) == (title, nil)


def test_the_users_own_keys_come_back(tmp_path):
    own = {"mention_id": "m1", "score": 0.9, "type": ["A"]}
    record = {"id": "a", "by": {"name": "cut \ud83d"}, "text": "Paris", "mentions": [{"start": 0, "end": 5} | own]}
    first = jsonl.parse(record, 0)
    for _ in range(2):  # its own output is input too
        link = Link(0, 5, "T", "U", 0.5, (), 0.5)
        write_links([LinkedDocument(jsonl.parse(record, 0), (link,))], tmp_path / "out.jsonl")
        record = json.loads((tmp_path / "out.jsonl").read_text())
        assert record["by"] == {"name": "cut \ud83d"}
        assert record["mentions"] == [jsonl.link_record(link) | {"mention_id": "m1", "input_score": 0.9, "type": ["A"]}]
    write_tags([first.found_to_have([Mention(0, 5, type="LOC")])], tmp_path / "out.jsonl")
    tagged = own | {"start": 0, "end": 5, "type": "LOC", "input_type": ["A"]}
    assert json.loads((tmp_path / "out.jsonl").read_text()) == record | {"mentions": [tagged]}


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    def results():
        yield LinkedDocument(Document("a", ""), ())
        raise OSError("disk full")

    (tmp_path / "out.jsonl").write_text("earlier")
    with pytest.raises(OSError):
        write_links(results(), tmp_path / "out.jsonl")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
