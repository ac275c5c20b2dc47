import json

import pytest
import world

from genel import Document, GenelError, Link, Linker, Mention, Tagger
from genel.candidates.lookup import Lexicon
from genel.inference.mentions import MentionFinder
from genel.inference.own_names import OwnNames
from genel.kb.index import KnowledgeBase
from trie_build.build import build_index

OWN = ["Zed", "Zed 2.1", "C++", "#ops", "blue widget", "Capital Zoo", "Is", "Theis", "QX-200"]
ZOO = "The zoo fed its Python a rat ."


class Given:
    """A tagger with one opinion."""

    threshold, types, knows_concepts = 0.5, ("ORG",), True

    def __init__(self, vocabulary, text, chances):
        self.vocabulary = vocabulary
        self.found = [
            Mention(
                text.index(name), text.index(name) + len(name), type="concept" if name.islower() else "ORG", score=p
            )
            for name, p in chances.items()
        ]

    def spans(self, chunk, concepts):
        return [[span for span in self.found if concepts or span.type != "concept"] for _ in chunk]


@pytest.fixture(scope="module")
def own(tmp_path_factory, backbone):
    rows = "".join(f"{number},{name}\n" for number, name in enumerate(OWN))
    folder = world.write_files(tmp_path_factory.mktemp("own"), {"own.csv": "id,title\n" + rows})
    build_index(folder / "own.csv", folder / "kb", backbone)
    return KnowledgeBase(folder / "kb")


@pytest.fixture
def found(vocabulary, kb, monkeypatch):
    """What stays of a text, given the tagger's and the linker's scores. The KB counts as a large one."""
    monkeypatch.setattr("genel.inference.own_names._SMALL", 0)

    def found(text, chances, scores, find="names", kb=kb):
        finder = MentionFinder(Given(vocabulary, text, chances), [Lexicon(kb, {})], find)
        (document,) = finder.propose([Document(0, text, raw=True)])
        links = []
        for mention in document.mentions:
            score = mention.score * scores.get(name := document.surface(mention), 0)
            links.append(
                Link(mention.start, mention.end, name if score > 0.5 else None, None, score, (), 0, mention.type)
            )
        return [(text[link.start : link.end], bool(link.title)) for link in finder.choose(document, links)]

    return found


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Zed 2.1 follows zed, not Zedd.", ["Zed 2.1", "zed"]),
        ("Ask (in #ops) about C++, or C.", ["#ops", "C++"]),
        ("two blue widgets and a qx 200", ["blue widgets", "qx 200"]),
        ("the capital\nzoo is in the Capital. Zoo", ["capital\nzoo"]),
        ("Is it by our Is? It is.", ["Is"]),
        ("the is", []),
        ("QX-200.5 for zed@example.org or @zed.", ["zed"]),
    ],
)
def test_own_names_are_found_unless_they_are_spelled_by_chance(own, vocabulary, text, names):
    assert [text[start:end] for start, end in OwnNames(own, vocabulary).find(text)] == names


def test_an_own_name_replaces_its_parts_and_yields_to_a_longer_name(found, own):
    scores = {"Zed": 0.9, "Zed 2.1": 0.8, "blue widget": 0.9}
    assert found("Zed 2.1 or a blue widget", {"Zed": 1}, scores, kb=own) == [("Zed 2.1", True), ("blue widget", True)]
    assert found("Zed Smith called", {"Zed Smith": 0.95}, scores, kb=own) == [("Zed Smith", False)]
    assert found("Zed QX-200", {"Zed QX-200": 0.95}, scores, kb=own) == [("Zed QX-200", False)]
    assert found("Zed and QX-200", {"Zed and QX-200": 0.95}, scores, kb=own) == [("Zed", True), ("QX-200", False)]


def test_the_linkers_score_chooses_between_overlapping_spans(found):
    text, chances = "to Paris, Texas", {"Paris, Texas": 0.45, "Paris": 0.55, "Texas": 0.55}
    assert found(text, chances, {"Paris, Texas": 0.9, "Paris": 0.7}) == [("Paris, Texas", True)]
    assert found(text, chances, {"Paris, Texas": 0.1, "Texas": 0.9}) == [("Paris", False), ("Texas", True)]


@pytest.mark.parametrize(("find", "names"), [("names", ["NYC"]), ("concepts", ["python"]), ("all", ["python", "NYC"])])
def test_each_kind_is_found_and_a_concept_needs_an_entity(found, find, names):
    chances, scores = {"rat": 0.9, "python": 0.2, "NYC": 0.9}, {"python": 0.9, "NYC": 0.9}
    assert [name for name, _ in found("a rat and a python in NYC", chances, scores, find)] == names


def test_the_commands_find_concepts(genel, model, kb, concept_tagger, tmp_path):
    options = "--kb", kb.folder, "--model", model, "--tagger", concept_tagger, "--threshold", 0
    assert "fed its Python a [rat → " in genel("link", ZOO, *options, "--find", "concepts")[1]
    source = world.write_files(tmp_path, {"zoo.txt": ZOO}) / "zoo.txt"
    assert genel("predict", source, *options, "--find", "all", "--out", tmp_path / "out.jsonl")[0] == 0
    mentions = json.loads((tmp_path / "out.jsonl").read_text())["mentions"]
    assert [each["type"] for each in mentions] == ["MISC", "concept"]


def test_a_tagger_without_concepts_says_so(model, kb, tagger):
    with pytest.raises(GenelError, match="knows no concepts"):
        Linker.load(model, kb.folder, tagger=tagger, find="all").link(ZOO)


def test_a_sigil_is_no_part_of_a_name(tagger):
    loaded = Tagger.load(tagger)
    loaded._finder.network.task["emit"].bias.data[0] -= 50  # so that every word lies in some span
    text = "@Paris #Texas # @"
    (spans,) = loaded.spans([Document(0, text)], concepts=False)
    assert spans and not {text[span.start] for span in spans} & set("@#")


@pytest.mark.parametrize(("linked_as", "names"), [("Paris", ["paris"]), ("paris", [])])
def test_words_in_lower_case_are_a_name_if_links_capitalise_them(vocabulary, kb, monkeypatch, linked_as, names):
    monkeypatch.setattr("genel.inference.own_names._SMALL", 0)
    tagger = Given(vocabulary, "", {})
    tagger.found = [Mention(7, 12, type="ORG", score=0.1)]
    finder = MentionFinder(tagger, [Lexicon(kb, {}, world.anchors([(linked_as, "Paris", 50)]))], "names")
    (document,) = finder.propose([Document(0, "off to paris", raw=True)])
    assert list(map(document.surface, document.mentions)) == names
