import json
import pickle

import numpy as np
import pytest
import world
import yaml
from hypothesis import given
from hypothesis import strategies as st

from genel import Document, GenelError, Linker, Tagger
from genel.formats import read_documents, write_tags
from genel.tagging.gazetteers import Gazetteers
from genel.tagging.network import row_starts
from genel.tagging.words import cut_passages, split_words
from genel.training.tasks.tagging import train

TEXTS = st.lists(
    st.sampled_from(["Paris", "ROME", " ", "\r\n", "\xa0", "😀", "Ko\u0308ln", "</s>", ".", "(", "x" * 99])
)


@pytest.fixture(scope="module")
def loaded(tagger):
    return Tagger.load(tagger, precision="float32")


@given(TEXTS.map("".join), st.integers(1, 9))
def test_each_word_is_answered_for_once_at_its_first_token(vocabulary, text, times):
    words = split_words(text * times)
    assert "".join((text * times)[word.start : word.end] for word in words) == "".join((text * times).split())
    passages = cut_passages(words, vocabulary, 32)
    assert [word for passage in passages for word in words[passage.words]] == words
    for passage in passages:
        assert len(passage.window.tokens) <= 32 and vocabulary.eos not in passage.window.tokens[:-1]
        for word, place in zip(words[passage.words], passage.places, strict=True):
            spellings = [" " * bool(word.gap) + each for each in (word.text, word.text.title())]
            assert passage.window.tokens[place] in [tokens[0] for tokens in vocabulary.encode(spellings)]


@given(TEXTS.map("".join))
def test_mentions_are_in_order_within_the_text(loaded, text):
    mentions = loaded.tag(text * 5)
    edges = [0, *(edge for mention in mentions for edge in (mention.start, mention.end)), len(text) * 5]
    assert edges == sorted(edges)
    assert all((text * 5)[m.start : m.end] == (text * 5)[m.start : m.end].strip() != "" for m in mentions)


def test_a_tiny_tagger_learns_a_tiny_corpus(loaded):
    assert list(pickle.loads(pickle.dumps(loaded)).tag_documents(world.CORPUS)) == world.TAGGED


@given(TEXTS.map("".join), st.integers(0, 99))
def test_condensing_parts_no_word_and_leaves_the_doubtful_alone(vocabulary, text, seed):
    for passage in cut_passages(split_words(text * 3), vocabulary, 32):
        doubtful = np.random.default_rng(seed).random(len(passage.window.tokens)) < 0.3
        starts = row_starts([passage], np.array([0, len(doubtful)]), doubtful)
        assert set(passage.places) <= set(passage.all_places) >= set(np.flatnonzero(starts))
        rows = starts.cumsum()[passage.all_places].tolist()
        assert all(rows.count(row) == 1 for row, place in zip(rows, passage.all_places) if doubtful[place])
        assert rows[0] == 1 and max(map(rows.count, rows)) <= 6


def test_a_mention_in_given_tokens_is_whole_tokens(loaded):
    (document,) = loaded.tag_documents([Document("0", "Paris-x is the capital of France.", tokenized=True)])
    assert document.mentions
    assert all(set(document.surface(m).split()) <= set(document.text.split()) for m in document.mentions)


@pytest.mark.parametrize("source", ["in.jsonl", "in.conll", "in"])
@pytest.mark.parametrize("out", ["out.jsonl", "out.conll", "out"])
def test_tag_and_evaluate_in_each_format(genel, tagger, tmp_path, source, out):
    write_tags(world.TAGGED, tmp_path / source)
    assert genel("tag", tmp_path / source, "--model", tagger, "--out", tmp_path / out)[0] == 0
    scores = json.loads(genel("evaluate", tmp_path / out, "--gold", tmp_path / source, "--json")[1])
    assert (scores["f1"], scores["by_type"]["PER"]["mentions"]) == (1, 1)


def test_raw_text_is_tagged_and_then_linked(genel, tagger, model, kb, tmp_path):
    linker = Linker.load(model, kb.folder, tagger=tagger, threshold=0)
    text = world.CORPUS[1].text
    assert [(link.title, link.type) for link in linker.link(text)] == [("Paris, Texas", "LOC"), ("Texas", "LOC")]
    mixed = [{"text": text}, {"text": text, "mentions": []}, text, ""]
    assert list(map(len, linker.link_documents(mixed))) == [2, 0, 2, 0]

    options = "--kb", kb.folder, "--model", model, "--tagger", tagger, "--threshold", 0
    assert "to [Paris → Paris, Texas] in [Texas → Texas] ." in genel("link", text, *options)[1]
    texts = world.write_files(tmp_path / "texts", {f"{d.id}.txt": d.text for d in world.CORPUS})
    assert genel("predict", texts, *options, "--out", tmp_path / "out.jsonl")[0] == 0
    gold = [world.document("[Paris|Paris] is the [capital|Paris] of France ."), *world.CORPUS[1:]]
    world.write_jsonl(tmp_path / "gold.jsonl", gold)
    printed = genel("evaluate", tmp_path / "out.jsonl", "--gold", tmp_path / "gold.jsonl", "--kb", kb.folder)[1]
    assert "11 right of 12 answered of 12 mentions" in printed


def test_gazetteers_mark_their_longest_matches_and_travel_with_the_model(recipe, tmp_path):
    features = Gazetteers([["New York", "new york city"], ["York"]]).features(
        split_words("in NEW YORK City, Yorkshire")
    )
    assert features.T.tolist() == [[0, 1, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0], [0, 0, 1, 0, 0, 0], [0] * 6]
    write_tags(world.TAGGED, tmp_path / "train.conll")
    one = (tmp_path / "train.conll").read_text().replace("\n-DOCSTART- O\n", "")  # as annotation tools export it
    (tmp_path / "train.conll").write_text(one)
    places = world.write_files(tmp_path, {"places.txt": "Paris\n\nBora Bora\n"}) / "places.txt"
    update = {"task": "tag", "epochs": 2, "lora_rank": 2, "noise_rate": 0.3, "gazetteers": [str(places)]}
    train(recipe.model_copy(update=update), tmp_path / "train.conll", tmp_path / "model")
    places.unlink()
    saved = Tagger.load(tmp_path / "model").saved
    assert saved.read("gazetteers") == [["Bora Bora", "Paris"]]
    assert saved.read("head")["emit.weight"][1][-2] > 0  # a match speaks for B-LOC


def test_refusals(genel, tagger, model, tmp_path):
    world.write_files(tmp_path, {"empty.txt": " \n", "empty.conll": "", "a.txt": "Paris"})
    for name in ("empty.txt", "empty.conll"):
        assert "is empty" in genel("tag", tmp_path / name, "--out", tmp_path / "out.jsonl")[2]
    assert "genel did not make it" in genel("tag", tmp_path / "a.txt", "--out", tmp_path)[2]
    with pytest.raises(GenelError, match="task link, not tag"):
        Tagger.load(model)
    assert next(read_documents(tmp_path / "a.txt")).text == "Paris"


def test_a_tagger_trains_in_two_processes(recipe, tagger, tmp_path):
    (tmp_path / "recipe.yaml").write_text(
        yaml.safe_dump(recipe.stored() | {"task": "tag", "epochs": 100, "condense_after": 1})
    )
    options = "--data", tagger.parent / "train.conll", "--out", tmp_path / "model"
    world.launch_two_processes("train_seq2seq.py", tmp_path / "recipe.yaml", *options)
    assert list(Tagger.load(tmp_path / "model").tag_documents(world.CORPUS)) == world.TAGGED
