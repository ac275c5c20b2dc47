import csv
import json

import marisa_trie
import pandas as pd
import pytest
import spacy
import torch
import world

from genel import Document, GenelError, Linker, Mention
from genel.formats import brackets
from genel.inference.kb_sources import list_sources, name_sources
from genel.inference.several_kbs import choose_kbs
from genel.kb.index import KnowledgeBase
from genel.kb.titles import url_of
from genel.kb.words import key_words
from genel.ranking.similarity import Similarity
from trie_build.build import build_index

TEXT = world.CORPUS[0].text
SPANS = [(mention.start, mention.end) for mention in world.CORPUS[0].mentions]


@pytest.fixture(scope="module")
def own(tmp_path_factory, backbone):
    rows = "id,title,description\nE1,Paris,our office\nE2,Python,billing system\n"
    folder = world.write_files(tmp_path_factory.mktemp("several"), {"own.csv": rows})
    build_index(folder / "own.csv", folder / "own", backbone)
    return KnowledgeBase(folder / "own")


@pytest.fixture(scope="module")
def similarity():
    """Words about snakes point one way, and words about bills the other."""
    topics = {word: topic for topic, text in enumerate(("snakes zoo", "billing invoice")) for word in key_words(text)}
    words, vectors = marisa_trie.Trie(topics), torch.zeros(len(topics) + 1, 2)
    for word, topic in topics.items():
        vectors[words[word] + 1, topic] = 1
    return Similarity(words, vectors, torch.eye(2).repeat(2, 1, 1))


@pytest.mark.parametrize(
    ("text", "own_score", "other_score", "place"),
    [
        ("[[Python]] is here", 0.7, 0.99, 0),
        ("[[Python]] is here", 0.05, 0.99, 1),
        ("[[Python]] is in the zoo", 0.99, 0.6, 1),
        ("[[Python]] sent the zoo an invoice", 0.7, 0.99, 0),
        ("[[Python]] sent an invoice", 0.2, 0.99, 0),
        ("[[Python]] sent an invoice", None, 0.1, 1),
        ("[[Python]] is in the zoo", None, None, 0),
    ],
)
def test_the_first_kb_wins_unless_the_context_says_otherwise(own, kb, similarity, text, own_score, other_score, place):
    candidates = (own.entity("Python"), own_score), (kb.entity("Python (genus)"), other_score)
    scores = [[{entity: score} if score else {}] for entity, score in candidates]
    assert choose_kbs([brackets.parse(text)], [own, kb], scores, similarity) == [place]


def test_each_link_is_what_its_kb_gives_alone(model, own, kb):
    both, *alone = (
        Linker.load(model, each, ranker=False) for each in ([own.folder, kb.folder], own.folder, [kb.folder])
    )
    paris, france = both.link(TEXT, SPANS)
    assert (paris.kb, paris.entity_id, france.kb, france.title) == ("own", "E1", "index", "France")
    for link, single, place in zip((paris, france), alone, (0, 1)):
        expected = single.link(TEXT, SPANS)[place]
        assert (expected.kb, expected.alternatives) == (None, link.alternatives)
    assert list(both.link_documents([Document(0, "nothing")])) == [[]]
    ((link,),) = both.link_documents([Document(0, "Paris", (Mention(0, 5, candidates=("Mars",)),))])
    assert (link.title, link.kb) == (None, None)
    frame = pd.DataFrame([{"text": TEXT, "start": start, "end": end} for start, end in SPANS])
    assert list(both.link_table(frame)["link_kb"]) == ["own", "index"]


def test_commands_say_which_kb_a_link_is_from(genel, model, tagger, own, kb, tmp_path):
    options = (
        "--model",
        model,
        "--tagger",
        tagger,
        "--no-ranker",
        "--threshold",
        0,
        "--kb",
        own.folder,
        "--kb",
        kb.folder,
    )
    assert [link["kb"] for link in json.loads(genel("link", TEXT, "--json", *options)[1])["mentions"]] == [
        "own",
        "index",
    ]
    (tmp_path / "in.csv").write_text(f"body\n{TEXT}\n")
    for out in ("out.csv", "out.parquet"):
        assert genel("predict", tmp_path / "in.csv", "--text-column", "body", "--out", tmp_path / out, *options)[0] == 0
    assert [row["link_kb"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())] == [
        "own",
        "index",
    ]
    assert list(pd.read_parquet(tmp_path / "out.parquet")["link_kb"]) == ["own", "index"]


def test_evaluate_tells_a_page_from_an_own_entity_of_its_title(genel, own, kb, tmp_path):
    page, office = {"title": "Paris", "url": url_of("Paris"), "kb": "index"}, {"title": "Paris", "entity_id": "E1"}
    pairs = [(office, {"title": "Paris"}), (page, {"url": url_of("Paris")}), ({"title": "France"}, {"title": "Gaul"})]
    pairs += [(page, {"title": "Paris"}), (office, {"url": url_of("Paris")})]
    for name, labels in zip(("links.jsonl", "gold.jsonl"), zip(*pairs)):
        records = ({"text": f"Paris {n}", "mentions": [{"start": 0, "end": 5} | m]} for n, m in enumerate(labels))
        (tmp_path / name).write_text("\n".join(map(json.dumps, records)))
    files = tmp_path / "links.jsonl", "--gold", tmp_path / "gold.jsonl", "--errors", tmp_path / "errors.csv"
    assert "3 right of 5 answered" in genel("evaluate", *files, "--kb", own.folder, "--kb", kb.folder)[1]
    assert list(pd.read_csv(tmp_path / "errors.csv")["gold_description"]) == ["our office", "capital of France"]


def test_spacy_takes_a_list(model, own, kb):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": name} for name in ("Paris", "France")])
    kbs = [str(own.folder), str(kb.folder)]
    nlp.add_pipe("genel", config={"model": str(model), "kb": kbs, "options": {"ranker": False}})
    assert [(entity.kb_id_, entity._.link["kb"]) for entity in nlp(TEXT).ents] == [("E1", "own"), ("France", "index")]


def test_names_of_kbs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert list_sources(["own", "wikipedia"]) == ["own", None]
    (tmp_path / "wikipedia").mkdir()
    assert list_sources(["own", "wikipedia"]) == ["own", "wikipedia"]
    assert name_sources(["/data/own", None]) == ["own", "wikipedia"]
    assert name_sources(["/data/people/kb", "/data/places/kb"]) == ["people/kb", "places/kb"]
    with pytest.raises(GenelError, match="/data/own is named twice"):
        name_sources(["/data/own", None, "/data/own"])
