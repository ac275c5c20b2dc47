import json
import re
import shutil
from pathlib import Path

import pytest
import torch
import world

from genel import Document, GenelError, Linker, Mention
from genel.kb.index import KnowledgeBase
from genel.model.backbone import load_for, merge
from genel.model.saved import SavedModel
from genel.training.corpora.labels import Labels, count_mentions, read_labels
from genel.training.loop import Trainer
from genel.training.tasks import finetuning
from trie_build.build import build_index

FIXTURES = Path(__file__).parents[1] / "fixtures"
UNKNOWN = "We sailed to Bora Bora , the best place on Earth ."


def write(path, rows):
    """Each row has a text, the words of its mention, and that mention's other keys."""
    spans = ({"start": text.index(words), "end": text.index(words) + len(words)} | keys for text, words, keys in rows)
    path.write_text("".join(json.dumps({"text": row[0], "mentions": [span]}) + "\n" for row, span in zip(rows, spans)))
    return path


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    """Here Paris is always in Texas, and Bora Bora is no entity."""
    conventions = [
        (world.CORPUS[0].text, "Paris", {"title": "Paris, Texas"}),
        (UNKNOWN, "Bora Bora", {"title": None}),
        (world.CORPUS[5].text, "Cologne", {"title": "Cologne"}),
    ]
    rows = [(text + " ." * number, *rest) for number in range(8) for text, *rest in conventions]
    return write(tmp_path_factory.mktemp("labels") / "mine.jsonl", [*rows, ("Mars", "Mars", {"title": "Mars"})])


def test_it_learns_conventions_and_not_found(genel, model, kb, labels, tmp_path, monkeypatch):
    monkeypatch.setitem(finetuning._SETTINGS, "learning_rate", 0.01)  # for a tiny network
    command = "train", "finetune", "--data", labels, "--kb", kb.folder, "--from", model, "--out", tmp_path / "tuned"
    status, printed, messages = genel(*command)
    assert status == 0
    assert "24 labels in 24 documents, 8 of them NOT_FOUND; left out 1 outside the KB, such as 'Mars'" in messages
    assert "On 24 mentions, each half held out in turn" in printed
    assert re.search(r"accuracy +50.0% +100.0%", printed) and re.search(r"NOT_FOUND +0.0% +100.0%", printed)
    linker = Linker.load(tmp_path / "tuned", kb.folder)
    links = linker.link_documents([world.CORPUS[0], world.CORPUS[6], world.CORPUS[5]])
    assert [own[place].title for own, place in zip(links, (0, 0, 1))] == ["Paris, Texas", None, "Köln"]
    assert not list((tmp_path / "tuned").glob("checkpoint*"))


@pytest.fixture(params=[4, 5, 6])
def stored(request, monkeypatch):
    """A released model, and a KB for its tokenizer."""
    monkeypatch.chdir(FIXTURES)
    return FIXTURES / f"model-{request.param}", FIXTURES / "index-2-words"


def test_a_stored_model_keeps_its_weights_and_priors(genel, stored, labels, tmp_path, monkeypatch):
    monkeypatch.setitem(finetuning._SETTINGS, "epochs", 1)
    source, kb = stored
    original, kept = finetuning._Start.weights_with, []
    monkeypatch.setattr(finetuning._Start, "weights_with", lambda *both: kept.append(both) or original(*both))
    options = "--data", labels, "--dev", labels, "--kb", kb, "--from", source, "--out", tmp_path / "tuned"
    status, printed, _ = genel("train", "finetune", *options)
    assert (status, printed.splitlines()[0]) == (0, f"On 24 mentions of {labels}:")
    ((start, tuned),), saved = kept, SavedModel(tmp_path / "tuned")
    stored_weights = merge(load_for(saved.manifest["recipe"]), saved.weights()).state_dict()
    torch.testing.assert_close(stored_weights, merge(start.bart, tuned).state_dict(), atol=2e-3, rtol=2e-3)
    assert saved.manifest["files"].keys() == start.saved.manifest["files"].keys()
    assert Linker.load(saved.folder, kb, threshold=0).link("Gaul", [(0, 4)])[0].title


def test_a_killed_run_resumes_to_the_same_model(model, kb, labels, tmp_path, monkeypatch):
    monkeypatch.setitem(finetuning._SETTINGS, "epochs", 1)
    whole = finetuning.train(labels, kb, tmp_path / "whole", model)
    save = Trainer._save

    def save_and_die(trainer, folder, *rest):
        save(trainer, folder, *rest)
        if folder.name == "checkpoint-second-half":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "_save", save_and_die)
        finetuning.train(labels, kb, tmp_path / "killed", model)
    assert finetuning.train(labels, kb, tmp_path / "killed", model) == whole
    first, second = (SavedModel(tmp_path / name).manifest for name in ("whole", "killed"))
    assert first["weights_sha256"] == second["weights_sha256"]


def test_two_processes_tune_one_model(model, kb, labels, tmp_path):
    options = "--data", labels, "--kb", kb.folder, "--from", model, "--out", tmp_path / "tuned"
    world.launch_two_processes("train_seq2seq.py", "finetune", *options)
    assert Linker.load(tmp_path / "tuned", kb.folder).link(UNKNOWN, [(13, 22)])[0].title is None


@pytest.mark.parametrize(
    ("keys", "copies", "message"),
    [
        ({"title": "Paris"}, 19, "has 19 labels in 19 documents, 0 of them NOT_FOUND. Give at least 20"),
        ({}, 30, "has 0 labels"),
        ({"title": "Mars"}, 30, "left out 30 outside the KB, such as 'Mars'. Most lie outside"),
    ],
)
def test_labels_that_cannot_be_learned_are_refused(genel, model, kb, tmp_path, keys, copies, message):
    data = write(tmp_path / "mine.jsonl", [("Paris", "Paris", keys)] * copies)
    status, _, said = genel("train", "finetune", "--data", data, "--kb", kb.folder, "--out", tmp_path / "tuned")
    assert status == 2 and message in said and not (tmp_path / "tuned").exists()


def test_the_start_is_not_overwritten(model, kb, labels, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    with pytest.raises(GenelError, match="choose another --out"):
        finetuning.train(labels, kb, folder, folder)


def test_namesakes_are_told_apart_by_their_ids(backbone, tmp_path):
    (tmp_path / "own.csv").write_text("id,title\nE1,Alex Chen\nE2,Alex Chen\n")
    build_index(tmp_path / "own.csv", tmp_path / "own", backbone)
    own, rows = KnowledgeBase(tmp_path / "own"), [("Alex", "Alex", {"entity_id": id}) for id in ("E2", "E1")]
    documents = read_labels(write(tmp_path / "mine.jsonl", rows), own, 1).documents
    assert [own.id(own.entity(each.mentions[0].title)) for each in documents] == ["E2", "E1"]
    with pytest.raises(GenelError, match="document 0: several entities have the title"):
        read_labels(write(tmp_path / "mine.jsonl", [("Alex", "Alex", {"title": "Alex Chen"})]), own, 1)


@pytest.mark.parametrize(
    "documents",
    [
        world.CORPUS * 2,
        [world.document(" ".join(world.SENTENCES * 3))],
        [world.CORPUS[0]] * 10,
        [Document(0, "New York City", tuple(Mention(start, 13 - start, "x") for start in range(5)) * 4)],
    ],
)
def test_halves_keep_every_mention(documents):
    def mentions(documents):
        return sorted((each.surface(m), m.title) for each in documents for m in each.mentions)

    first, second = Labels(documents, {}).halves()
    assert mentions(first + second) == mentions(documents)
    assert abs(count_mentions(first) - count_mentions(second)) <= count_mentions(documents) / 3
