"""KILT, NIF, ELEVANT, ZELDA, CoNLL, brat, plain text and Word-in-Context."""

import io
import json
from dataclasses import replace
from urllib.parse import unquote

import pytest
import world
from hypothesis import given
from hypothesis import strategies as st

from genel import Alternative, Document, GenelError, Link, LinkedDocument, Mention
from genel.formats import nif, read_documents, wic, write_links, write_tags
from genel.formats.pairing import read_predictions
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


def read_line(tmp_path, record):
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    (document,) = read_documents(tmp_path / "in.jsonl")
    return document


def written_lines(tmp_path, name, results):
    write_links(results, tmp_path / name)
    return list(map(json.loads, (tmp_path / name).read_text().splitlines()))


def test_kilt_gets_page_ids_or_a_word_that_there_are_none(tmp_path, capsys):
    document = world.CORPUS[3]
    alternatives = Alternative("A", "U", 0.5, "12"), Alternative("B", "V", 0.25, "34")
    link = Link(16, 22, "A", "U", 0.5, alternatives, 0.5, page_id="12")
    results = [LinkedDocument(document, (each,)) for each in (link, replace(link, alternatives=()))]
    lines = written_lines(tmp_path, "out.kilt.jsonl", results)
    ids = {line["id"]: [each["wikipedia_id"] for each in line["output"][0]["provenance"]] for line in lines}
    assert (ids, capsys.readouterr().err) == ({"3": ["12", "34"], "3-2": ["12"]}, "")
    written_lines(tmp_path, "out.kilt.jsonl", [linked(document)])
    assert "lack `wikipedia_id`" in capsys.readouterr().err


@pytest.mark.parametrize("title", ["AC/DC", "The 1% Club", "100%25", "/dev/null", "Who? (novel)"])
def test_elevant_can_decode_what_follows_the_last_slash(tmp_path, title):
    ((prediction,),) = (
        x["predictions"] for x in written_lines(tmp_path, "a.elevant.jsonl", [linked(world.CORPUS[3], title)])
    )
    for url in (prediction["entity_reference"], *prediction["candidates"]):
        assert unquote(url.rpartition("/")[2]).replace("_", " ") == title


def test_elevants_benchmarks_and_zeldas(tmp_path):
    text, wikidata = "Paris, Texas in 1996", "http://www.wikidata.org/entity/"
    labels = [
        {"id": 0, "span": [0, 12], "entity_id": "Q830149", "name": "Paris", "parent": None, "type": "Q27096213"},
        {"id": 1, "span": [7, 12], "entity_id": "Q1439", "parent": 0},
        {"id": 2, "span": [13, 15], "entity_id": "<NIL>"},
        {"id": 3, "span": [13, 15], "entity_id": "Unknown1"},
        {"id": 4, "span": [16, 20], "entity_id": "DATETIME", "type": "DATETIME"},
    ]
    assert read_line(tmp_path, {"text": text, "labels": labels}).mentions == (
        Mention(0, 12, wikidata + "Q830149", entity_id="Q830149"),
        Mention(7, 12),
        *[Mention(13, 15, nil=True)] * 2,
        Mention(16, 20),
    )
    simple = {"labels": [{"start_char": 7, "end_char": 12, "entity_reference": "Texas"}]}
    for record in (simple, {"index": [[7, 12]], "wikipedia_titles": ["Texas"], "wikipedia_ids": [29810]}):
        assert read_line(tmp_path, {"text": text} | record) == Document("0", text, (Mention(7, 12, "Texas"),))
    for record in ({"labels": ["sport"]}, {"labels": []}, {"labels": [{"name": "x"}]}, {"index": 3}):
        assert read_line(tmp_path, {"text": text} | record).raw
    with pytest.raises(GenelError, match='"index" has 1 spans, and "wikipedia_titles" has 0'):
        read_line(tmp_path, {"text": text, "index": [[7, 12]], "wikipedia_titles": []})


PREFIXES = """
    @prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .
    @prefix its: <http://www.w3.org/2005/11/its/rdf#> .
    @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix oke: <http://www.ontologydesignpatterns.org/data/oke-challenge/task-1/> .
"""


def phrase(name, context, start, end, rest=""):
    return f"<{name}> nif:referenceContext <{context}> ; nif:beginIndex {start} ; nif:endIndex {end} ; {rest} .\n"


@pytest.mark.parametrize("fragment", ["char={},{}", "offset_{}_{}"])
@pytest.mark.parametrize("origin", [0, 11])
def test_nif_contexts_of_one_document_keep_their_uris_and_their_offsets(fragment, origin):
    first, second = ("urn:d#" + fragment.format(start, start + 10) for start in (0, 11))
    turtle = f'{PREFIXES} <{first}> nif:isString "Paris won." . <{second}> nif:isString "Go, Japan." .\n'
    documents = nif.parse(turtle + phrase("urn:a", first, 0, 5) + phrase("urn:b", second, origin + 4, origin + 9))
    assert [(d.id, d.surface(*d.mentions)) for d in documents] == [(first, "Paris"), (second, "Japan")]
    nif.write(map(linked, documents), file := io.StringIO())
    assert [(d.id, d.text, d.origin, d.surface(*d.mentions)) for d in nif.parse(file.getvalue())] == [
        (first, "Paris won.", 0, "Paris"),
        (second, "Go, Japan.", origin, "Japan"),
    ]
    assert f"<urn:d#{fragment.format(15, 20)}>" in file.getvalue()


@pytest.mark.parametrize(
    ("reference", "title"),
    [
        ("oke:Known", "http://dbpedia.org/resource/Paris"),
        ("oke:Unknown", None),
        ("<http://aksw.org/unknown_entity/Paris>", None),
        ("<https://example.org/own>", "https://example.org/own"),
    ],
)
def test_nif_references(reference, title):
    turtle = f"""{PREFIXES} <urn:d#char=0,7> nif:isString "😀 Paris" .
        oke:Known owl:sameAs <urn:between> . <http://dbpedia.org/resource/Paris> owl:sameAs <urn:between> .
    """
    rest = f'nif:anchorOf "Paris" ; its:taIdentRef {reference}'
    (document,) = nif.parse(turtle + phrase("urn:a", "urn:d#char=0,6", 3, 8, rest))
    assert document.mentions == (Mention(2, 7, title, nil=title is None),)


def test_documents_that_share_an_id_stay_apart(tmp_path):
    ids = ["a", "a", "a-2", "A", "新闻" * 14, "新闻" * 200, "新闻" * 201, "", "con", ".x"]
    documents = [Document(id, f"Text {number}", (Mention(0, 4, type="X"),)) for number, id in enumerate(ids)]
    write_links(map(linked, documents), tmp_path / "out.ttl")
    write_tags(documents, tmp_path / "out")
    for name in ("out.ttl", "out"):
        back = list(read_documents(tmp_path / name))
        assert sorted((d.text, len(d.mentions)) for d in back) == [(d.text, 1) for d in documents]
        assert {"a", "a-2", "新闻" * 14} < {d.id for d in back}


@pytest.mark.parametrize("name", ["out.ttl", "out.csv", "out.elevant.jsonl"])
def test_an_entity_with_no_url_goes_by_its_id(tmp_path, name):
    document = world.CORPUS[3]
    link = Link(16, 22, "Kaa", None, 0.5, (Alternative("Kaa", None, 0.5),), 0.5, entity_id="@pet 1")
    write_links([LinkedDocument(document, (link,))], tmp_path / name)
    if "elevant" in name:
        assert json.loads((tmp_path / name).read_text())["predictions"][0]["entity_reference"] == "@pet 1"
    else:
        ((_, (answer,)),) = read_predictions(tmp_path / name).pair([document])
        assert answer.title == "@pet 1"
        assert ",@" not in (tmp_path / name).read_text()
