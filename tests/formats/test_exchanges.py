"""KILT, NIF, ELEVANT, CoNLL, brat, plain text and Word-in-Context."""

import json
from dataclasses import replace

import pytest
import world
from hypothesis import given
from hypothesis import strategies as st

from genel import Alternative, Document, GenelError, Link, LinkedDocument, Mention
from genel.formats import read_documents, wic, write_links, write_tags
from genel.kb.titles import spellings, url_of

WORDS = st.sampled_from(["Paris", "😀", "Ko\u0308ln", '"""', "</s>", "\\", "#", "<a>", "O"])
GAPS = st.sampled_from([" ", "\n", "\r\n", "\xa0", "\t"])


@st.composite
def documents(draw):
    text, mentions = "", []
    for words in draw(st.lists(st.lists(WORDS, min_size=1, max_size=2), min_size=1, max_size=6)):
        name = draw(GAPS).join(words)
        if draw(st.booleans()):
            mentions.append(Mention(len(text), len(text) + len(name), type=draw(st.sampled_from(["PER", "LOC"]))))
        text += name + draw(GAPS)
    return Document("a b", text, tuple(mentions))


def linked(document, title='"Heroes" 100% (é)'):
    best = Alternative(title, url_of(title), 0.5)
    return LinkedDocument(
        document, tuple(Link(m.start, m.end, best.title, best.url, 0.5, (best,), 0.5) for m in document.mentions)
    )


@given(documents(), st.sampled_from(["a b.ann", "out.jsonl"]))
def test_tags_come_back_as_they_were_written(tmp_path_factory, document, name):
    write_tags([document], path := tmp_path_factory.mktemp("tags") / name)
    assert list(read_documents(path)) == [document]


@given(documents())
def test_conll_keeps_the_words_and_the_mentions(tmp_path_factory, document):
    write_tags([document] * 2, path := tmp_path_factory.mktemp("tags") / "out.conll")
    first, second = read_documents(path)
    assert first.text.split() == second.text.split() == document.text.split()
    assert [(first.surface(m), m.type) for m in first.mentions] == [
        (document.surface(m), m.type) for m in document.mentions
    ]


@given(documents())
def test_nif_comes_back_as_it_was_written(tmp_path_factory, document):
    write_links([linked(document)], path := tmp_path_factory.mktemp("nif") / "out.ttl")
    (back,) = read_documents(path)
    assert (back.id, back.text) == (document.id, document.text)
    assert [(m.start, m.end) for m in back.mentions] == [(m.start, m.end) for m in document.mentions]
    assert all('"Heroes" 100% (é)' in spellings(mention.title) for mention in back.mentions)


@given(documents())
def test_kilt_has_a_line_for_each_mention(tmp_path_factory, document):
    write_links([linked(document, "Paris")], path := tmp_path_factory.mktemp("kilt") / "out.kilt.jsonl")
    expected = [(document.text, Mention(m.start, m.end, "Paris")) for m in document.mentions]
    assert [(back.text, *back.mentions) for back in read_documents(path)] == expected


def test_kilt_as_genre_has_it(tmp_path):
    record = {
        "id": 3,
        "input": "to [START_ENT] NY [END_ENT] now",
        "output": [{"answer": "A"}],
        "candidates": ["A", "B"],
    }
    (tmp_path / "in.jsonl").write_text(json.dumps(record) + "\n" + json.dumps({"input": "no marks"}))
    records = read_documents(tmp_path / "in.jsonl")
    assert next(records) == Document(3, "to NY now", (Mention(3, 5, "A", ("A", "B")),))
    with pytest.raises(GenelError, match=r"row 2.*START_ENT"):
        next(records)


def test_nif_as_gerbil_has_it(tmp_path, kb):
    (tmp_path / "in.ttl").write_text("""
        @prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .
        @prefix its: <http://www.w3.org/2005/11/its/rdf#> .
        <urn:d10#char=0,1> nif:isString "x" .
        <urn:d9#char=0,8> a nif:Context ; nif:isString "Köln Zed"@en .
        <urn:d9#s> a nif:Sentence ; nif:referenceContext <urn:d9#char=0,8> ; nif:beginIndex 0 ; nif:endIndex 8 .
        <urn:d9#char=5,8> nif:referenceContext <urn:d9#char=0,8> ; nif:beginIndex "5" ; nif:endIndex "8" ;
            its:taIdentRef <http://aksw.org/notInWiki/Zed> .
        <urn:d9#char=0,4> nif:referenceContext <urn:d9#char=0,8> ; nif:beginIndex 0 ; nif:endIndex 4 ;
            its:taIdentRef <http://dbpedia.org/resource/K%C3%B6ln> .
    """)
    first, second = read_documents(tmp_path / "in.ttl")
    assert [mention.title and kb.entity(mention.title) for mention in first.mentions] == [kb.entity("Köln"), None]
    assert (first.id, first.raw, second.raw) == ("urn:d9", False, True)


def test_elevant_has_a_line_for_each_document(tmp_path):
    write_links([linked(Document("0", "")), linked(world.CORPUS[3], "A b")], tmp_path / "out.elevant.jsonl")
    url = url_of("A b")
    assert list(map(json.loads, (tmp_path / "out.elevant.jsonl").read_text().splitlines())) == [
        {"predictions": []},
        {"predictions": [{"entity_reference": url, "start_char": 16, "end_char": 22, "candidates": [url]}]},
    ]


def test_aida_is_cut_by_its_ids(tmp_path):
    (tmp_path / "aida.tsv").write_text(
        "".join(f"-DOCSTART- ({id} X)\nword\n\n" for id in ("1", "947testa", "1163testb"))
    )
    assert [document.id for document in read_documents(tmp_path / "aida.tsv", split="testa")] == ["947testa X"]
    assert [document.id for document in read_documents(tmp_path / "aida.tsv", split="train")] == ["1 X"]


SAMPLES = {
    "in.conll": {"in.conll": "-DOCSTART- O\n\nNew I-LOC\nYork I-LOC\nParis B-LOC\n\nRome I-LOC\n"},
    "in.ann": {
        "in.txt": "A line\nNew York\nand Rome\n",
        "in.ann": "T1\tLOC 7 15\tNew York\nR1\tx\nT2\tLOC 20 24\tRome\n",
    },
}


@pytest.mark.parametrize("name", SAMPLES)
def test_files_as_windows_saves_them(tmp_path, name):
    def contents(files):
        (document,) = read_documents(world.write_files(tmp_path, files) / name)
        return document.text.split(), [(document.surface(m), m.type) for m in document.mentions]

    clean = contents(SAMPLES[name])
    assert clean[1][0] == ("New York", "LOC")
    assert contents({n: "\ufeff" + text.replace("\n", "\r\n") + "\r\n" for n, text in SAMPLES[name].items()}) == clean


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"in.conll": "a O\nb PER\n"}, "row 2: 'PER' is no tag"),
        ({"in.conll": "a B-PER\nb I-LOC\n"}, "row 2: an I tag follows no tag of its type"),
        ({"in.conll": "a X O\nb O\n"}, "row 2: 2 columns"),
        ({"in.ann": "T1\tLOC 0 4\tRome\n", "in.txt": "Paris"}, "row 1: the text has 'Pari'"),
        ({"in.ann": "Rome\n?", "in.txt": "Paris"}, "expected an id"),
        ({"in.ttl": "<a> <b"}, "not Turtle"),
        ({"in.jsonl": '{"text": "a", "Mentions": []}'}, 'must be spelled "mentions"'),
    ],
)
def test_bad_files_are_refused(tmp_path, files, message):
    with pytest.raises(GenelError, match=message):
        list(read_documents(world.write_files(tmp_path, files) / next(iter(files))))


def test_ids_stay_within_a_brat_folder(tmp_path):
    write_tags([replace(world.TAGGED[0], id="../up")], tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert [document.mentions for document in read_documents(tmp_path / "out")] == [world.TAGGED[0].mentions]


def test_word_in_context(tmp_path):
    world.write_files(
        tmp_path, {"a.data.txt": "\ufeffgo\tV\t0-1\tGo on\tIt went\r\n\r\n", "b.data.txt": "go\tV\t0-2\ta\tb"}
    )
    assert [[use.surface(*use.mentions) for use in pair] for pair in wic.read_pairs(tmp_path / "a.data.txt")] == [
        ["Go", "went"]
    ]
    with pytest.raises(GenelError, match="row 1: there is no token 2"):
        wic.read_pairs(tmp_path / "b.data.txt")
