from pathlib import Path

import pytest
import torch
import world
import yaml
from accelerate.state import AcceleratorState
from safetensors.torch import load_file

from genel import GenelError, Linker
from genel.model.saved import SavedModel
from genel.model.store import MODEL
from genel.storage.checksums import checksum
from genel.training.corpora.gold import read_gold
from genel.training.loop import Trainer
from genel.training.recipe import Recipe, read_recipe
from genel.training.tasks.linking import train

ROOT = Path(__file__).parents[2]
SHORT = {"lora_rank": 4, "epochs": 3, "dropout": 0.1, "save_every": 2, "evaluate_every": 3}
VARIED = {
    "noise_rate": 0.2,
    "sentence_rate": 0.3,
    "condense_after": 1,
    "without_cross_attention": [1],
    "muon_rate": 1e-3,
}


def weights(folder):
    return load_file(next(folder.glob("model-*/weights.safetensors")))


@pytest.mark.parametrize("ranker", [True, False])
def test_a_tiny_model_learns_a_tiny_corpus(model, kb, ranker):
    linker = Linker.load(model, kb.folder, ranker=ranker, threshold=0)
    found = [[link.title for link in links] for links in linker.link_documents(world.CORPUS)]
    assert found == [[mention.title for mention in document.mentions] for document in world.CORPUS]


def test_the_model_records_how_it_was_made(model, recipe, corpus):
    manifest = SavedModel(model).manifest
    assert manifest["recipe"] == recipe.stored()
    assert manifest["data"]["sha256"] == checksum(corpus)
    assert {name: set(pair) for name, pair in manifest["thresholds"].items()} == {
        "beam": {"linkable", "open", "found"},
        "ranker": {"linkable", "open", "found"},
    }


@pytest.mark.parametrize("steps_before_the_kill", [3, 5])
def test_a_killed_run_resumes_to_the_same_model(
    recipe, corpus, kb, tmp_path, monkeypatch, capsys, steps_before_the_kill
):
    recipe = recipe.model_copy(update=SHORT | VARIED)
    train(recipe, corpus, kb, tmp_path / "whole")
    step, budget = Trainer._step, iter(range(steps_before_the_kill))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Trainer, "_step", lambda *arguments: (next(budget), step(*arguments))[1])
        train(recipe, corpus, kb, tmp_path / "killed")
    with pytest.raises(GenelError, match="another recipe"):
        train(recipe.model_copy(update={"seed": 1}), corpus, kb, tmp_path / "killed")
    train(recipe, corpus, kb, tmp_path / "killed")
    assert "Resuming from step" in capsys.readouterr().err
    whole, resumed = (SavedModel(tmp_path / name) for name in ("whole", "killed"))
    assert whole.manifest | {"folder": ""} == resumed.manifest | {"folder": ""}
    assert whole.read("ranker") == resumed.read("ranker")
    shape = Linker.load(whole.folder, kb.folder).candidate_source.generator.bart.shape
    assert (shape.condense_after, shape.without_cross_attention) == (1, [1])


def test_a_finished_run_deletes_its_own_checkpoints_and_no_copy_of_one(recipe, corpus, kb, tmp_path):
    MODEL.claim(tmp_path)
    (tmp_path / "checkpoint-main-copy").mkdir()
    train(recipe.model_copy(update=SHORT), corpus, kb, tmp_path)
    assert [path.name for path in tmp_path.glob("checkpoint-*")] == ["checkpoint-main-copy"]


def test_the_best_checkpoint_is_kept(recipe, corpus, kb, tmp_path, monkeypatch):
    losses, snapshots = iter([3.0, 1.0, *[2.0] * 99]), []
    monkeypatch.setattr(Trainer, "_evaluate", lambda self, _: (snapshots.append(self.weights()), next(losses))[1])
    train(recipe.model_copy(update=SHORT), corpus, kb, tmp_path)
    assert len(snapshots) > 2
    torch.testing.assert_close(weights(tmp_path), {name: value.half() for name, value in snapshots[1].items()})


def test_two_processes_equal_one_that_accumulates_two_batches(recipe, corpus, kb, tmp_path):
    recipe = recipe.model_copy(update=SHORT | {"learning_rate": 1e-3})
    train(recipe.model_copy(update={"gradient_accumulation": 2}), corpus, kb, tmp_path / "one")
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe.model_dump()))
    options = "--data", corpus, "--kb", kb.folder, "--out", tmp_path / "two"
    world.launch_two_processes("train_seq2seq.py", tmp_path / "recipe.yaml", *options)
    torch.testing.assert_close(weights(tmp_path / "one"), weights(tmp_path / "two"), atol=1e-3, rtol=1e-3)


def test_mixed_precision_trains_and_logs_to_a_tracker(recipe, corpus, kb, tmp_path, monkeypatch):
    logged = []
    monkeypatch.setattr("accelerate.Accelerator.log", lambda _, figures, step: logged.append(figures))
    AcceleratorState._reset_state(True)
    try:
        train(recipe.model_copy(update=SHORT | {"mixed_precision": "bf16"}), corpus, kb, tmp_path)
    finally:
        AcceleratorState._reset_state(True)
    first, *_, last = [figures["held_out_loss"] for figures in logged if "held_out_loss" in figures]
    assert last < first


def test_gold_goes_through_redirects_and_the_rest_is_counted(kb, tmp_path):
    documents = [world.document("[Gaul|http://en.wikipedia.org/wiki/Gaul] and [Mars|Mars]")] * 2
    gold = read_gold(world.write_jsonl(tmp_path / "gold.jsonl", documents), kb, Recipe())
    assert [m.title for document in gold.training + gold.held_out for m in document.mentions] == ["France"] * 2
    assert gold.outside == {"Mars": 2}


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.name)
def test_the_recipes_are_valid(path):
    assert read_recipe(path) == read_recipe(Path(path.stem))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nepoch: 2\n", "row 2: epoch: unknown key"),
        ("epochs: -1", "row 1: epochs: .*greater"),
        ("a: [", "row 1"),
        ("muon_rate: 1\nlora_rank: 0", "row 1: muon_rate: needs lora_rank"),
        ("task: tag\nsentence_rate: 0.5", "row 2: sentence_rate: has no meaning"),
    ],
)
def test_a_bad_recipe_is_refused(tmp_path, text, message):
    (tmp_path / "recipe.yaml").write_text(text)
    with pytest.raises(GenelError, match=message):
        read_recipe(tmp_path / "recipe.yaml")
