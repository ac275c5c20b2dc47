import os
import shutil
import sys

import pytest
import torch
import world
from hypothesis import HealthCheck, settings

from genel.cli import main
from genel.formats import write_tags
from genel.kb.index import KnowledgeBase
from genel.kb.vocabulary import Vocabulary
from genel.model.backbone import load_backbone
from genel.training.recipe import Recipe
from genel.training.tasks import linking, senses, tagging
from trie_build.build import build_index

settings.register_profile(
    "quick", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
torch.set_num_threads(1)  # the tensors are tiny


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    from huggingface_hub.constants import HF_HOME

    os.environ.update(HF_HOME=HF_HOME, XDG_CACHE_HOME=str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    return world.write_backbone(tmp_path_factory.mktemp("backbone"))


@pytest.fixture(scope="session")
def vocabulary(backbone):
    return Vocabulary.of_backbone(backbone)


@pytest.fixture(scope="session")
def bart(backbone):
    """Random throughout, the marks and the span embedding too."""
    model = load_backbone(backbone)
    model.marks.weight[1:].normal_()
    model.hint.weight.normal_(std=0.1)
    return model


@pytest.fixture(scope="session")
def build(tmp_path_factory, backbone):
    """Builds an index from a dict of files, or from a list of titles."""

    def build(source):
        folder = tmp_path_factory.mktemp("kb")
        files = source if isinstance(source, dict) else {"titles.txt": "\n".join(source)}
        tables = world.write_files(folder / "source", files)
        build_index(tables if files is source else tables / "titles.txt", folder / "index", backbone)
        return KnowledgeBase(folder / "index")

    return build


@pytest.fixture(scope="session")
def kb(build):
    return build(world.TABLES)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return world.write_jsonl(tmp_path_factory.mktemp("corpus") / "corpus.jsonl", world.CORPUS * 4)


@pytest.fixture(scope="session")
def recipe(backbone):
    return Recipe(
        backbone=backbone,
        lora_rank=0,
        window=64,
        epochs=50,
        held_out=0.25,
        batch_tokens=250,
        learning_rate=0.01,
        dropout=0,
        mixed_precision="no",
    )


@pytest.fixture(scope="session")
def model(tmp_path_factory, recipe, corpus, kb):
    """The folder of a tiny model that was trained on the tiny corpus."""
    folder = tmp_path_factory.mktemp("model")
    linking.train(recipe, corpus, kb, folder)
    return folder


@pytest.fixture(scope="session")
def tagger(tmp_path_factory, recipe):
    """The folder of a tiny tagger that knows the tiny corpus."""
    folder = tmp_path_factory.mktemp("tagger")
    write_tags(world.TAGGED * 4, folder / "train.conll")
    tagging.train(recipe.model_copy(update={"task": "tag", "epochs": 25}), folder / "train.conll", folder / "model")
    return folder / "model"


@pytest.fixture(scope="session")
def concept_tagger(tagger, recipe):
    """Likewise, with links that teach it the concept `rat`."""
    folder = tagger.parent
    world.write_jsonl(folder / "articles.jsonl", [world.document("The zoo fed its Python a [rat|Rat] .")] * 4)
    update = {"task": "tag", "epochs": 50, "link_batch_tokens": 100}
    tagging.train(recipe.model_copy(update=update), folder / "train.conll", folder / "concepts", links=folder)
    return folder / "concepts"


@pytest.fixture(scope="session")
def judge(tmp_path_factory, recipe):
    """The folder of a tiny judge of senses, beside the files that it was trained on."""
    folder = world.write_files(tmp_path_factory.mktemp("judge"), {name: text * 6 for name, text in world.WIC.items()})
    update = {"task": "senses", "epochs": 15, "held_out": 0.15}
    senses.train(recipe.model_copy(update=update), folder / "train.data.txt", folder / "model")
    return folder / "model"


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def genel(monkeypatch, capsys):
    """Runs the command, and returns its exit status, output and messages."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["genel", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
