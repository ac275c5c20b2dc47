from itertools import islice
from random import Random

import pytest
import world

from genel import GenelError, Tagger
from genel.formats import write_tags
from genel.tagging.words import split_words
from genel.training.tagger.articles import read_articles
from genel.training.tagger.excerpts import Excerpts
from genel.training.tagger.labels import WeakLabels
from genel.training.tasks.tagging import train

TYPES = ["LOC", "MISC", "PER"]


@pytest.fixture(scope="module")
def labels(vocabulary):
    return WeakLabels(world.TAGGED * 2, TYPES, vocabulary)


def tags(labels, marked, subject=""):
    """For each word, what it may be in a name and in a concept."""
    article = world.document(marked)
    words, rows = split_words(article.text), []
    for row in labels.allowed(article, words, subject):
        name = "O" * int(row[0]) + "B" * int(row[1:-3:2].any()) + "I" * int(row[2:-3:2].any())
        rows.append(name + " " + "".join(tag for tag, allowed in zip("OBI", row[-3:]) if allowed))
    return rows


def test_a_link_with_capitals_is_one_name_and_one_without_is_a_concept(labels):
    assert tags(labels, "the [Rat in Amber|R] fed [the zoo|Z]") == ["O O", "B O", "I O", "I O", "O O", "O B", "O I"]


def test_a_word_with_no_link_is_no_negative(labels):
    assert tags(labels, "fed Ada Byron") == ["O O", "B O", "BI O"]
    assert tags(labels, "a [rodeo|Rodeo] in a rodeo") == ["O O", "O B", "O O", "O O", "O OBI"]
    assert tags(labels, "a rodeo", subject="Rodeo") == ["O O", "O OBI"]


def test_a_rare_word_that_is_linked_is_a_name_too(labels):
    assert tags(labels, "fed [ibuprofen|Ibuprofen]") == ["O O", "B B"]


def test_every_word_of_an_excerpt_has_its_tags(labels, tmp_path):
    texts = list(islice(Excerpts(read_articles(world.write_links(tmp_path)), labels).sample(Random(0)), 500))
    assert all(allowed.shape == (len(words), 10) for words, allowed in texts)
    tagged = [(word.text.lower(), row) for words, allowed in texts for word, row in zip(words, allowed)]
    assert {text for text, row in tagged if not row[0]} >= {"texas", "borabora", "earth"}
    assert all(row[0] and not row[1:-3].any() for text, row in tagged if text in ("#", "@", "lol", "rodeo"))
    assert not {"cologne", "earth"} & {text for text, row in tagged if row[0]}


def test_links_teach_concepts(concept_tagger):
    tagger = Tagger.load(concept_tagger, precision="float32")
    (spans,) = tagger.spans([document := world.document("The zoo fed its Python a rat .")], concepts=True)
    assert [(document.surface(span), span.type) for span in spans if span.score > 0.5] == [
        ("Python", "MISC"),
        ("rat", "concept"),
    ]


def test_links_and_the_recipe_must_agree(recipe, tmp_path):
    write_tags(world.TAGGED, data := tmp_path / "train.conll")
    plain, linked = (recipe.model_copy(update={"task": "tag", "link_batch_tokens": size}) for size in (0, 99))
    world.write_files(tmp_path / "bad", {"a.jsonl": "\n{"})
    for settings, links, message in (
        (linked, None, "name their folder with --links"),
        (plain, tmp_path, "needs a recipe with link_batch_tokens"),
        (linked, tmp_path, "needs a folder of .jsonl articles"),
        (linked, tmp_path / "bad", "a.jsonl.*2"),
    ):
        with pytest.raises(GenelError, match=message):
            train(settings, data, tmp_path / "model", links=links)


def test_a_tagger_starts_from_one_that_knows_no_concepts(recipe, tagger, tmp_path):
    idle = recipe.model_copy(update={"task": "tag", "epochs": 1, "learning_rate": 1e-9, "link_batch_tokens": 50})
    links = world.write_links(tmp_path / "links")
    train(idle, tagger.parent / "train.conll", tmp_path / "next", links=links, start_from=tagger)
    earlier, later = (Tagger.load(each, precision="float32") for each in (tagger, tmp_path / "next"))
    text = "Jordan scored forty points in NYC ."
    assert later.knows_concepts and [m.score for m in later.tag(text)] == pytest.approx(
        [m.score for m in earlier.tag(text)], abs=1e-3
    )
    with pytest.raises(GenelError, match="has the types"):
        train(idle, tagger.parent / "train.conll", tmp_path / "other", links=links, start_from="keyphrases")
