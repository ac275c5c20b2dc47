"""What a release wrote must open in every later one. No folder in fixtures/ may be rewritten; see its README."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from genel import Linker, SenseJudge, Tagger
from genel.candidates.composing import compose_titles
from genel.formats import brackets, read_documents
from genel.kb.index import KnowledgeBase
from genel.model.saved import SavedModel
from genel.model.store import MODEL
from genel.storage.checksums import checksum, digest
from genel.training.recipe import Recipe
from genel.training.tasks import linking
from trie_build.own import Entry
from trie_build.update import update_index

MODELS = [f"model-{version}" for version in range(1, MODEL.version + 1)]


@pytest.fixture(autouse=True)
def fixtures(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "fixtures", tmp_path / "fixtures"))


@pytest.mark.parametrize("index", ["index-1", "index-2", "index-2-words"])
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("ranker", [True, False])
def test_a_linker_opens_and_links(model, index, ranker):
    documents = list(read_documents("corpus.jsonl"))
    linker = Linker.load(model, index, threshold=0, ranker=ranker, precision="float32")
    found = [[link.title for link in links] for links in linker.link_documents(documents)]
    assert found == [[mention.title for mention in document.mentions] for document in documents]
    kb, paris = linker.kb, linker.kb.entity("Paris")
    assert (kb.description(paris), kb.neighbours(paris).tolist()) == ("capital of France", [kb.entity("Gaul")])


@pytest.mark.parametrize("model", MODELS)
def test_a_linker_of_any_version_takes_lists(model):
    linker = Linker.load(model, "index-2-words", threshold=0, precision="float32")
    assert (linker.ranker.for_lists is not None) == (model >= "model-4")
    documents = list(read_documents("corpus.jsonl"))
    listed = [d.limited_to((m.title, "Bora Bora", "Paris") for m in d.mentions) for d in documents]
    found = [[link.title for link in links] for links in linker.link_documents(listed)]
    assert found == [[mention.title for mention in document.mentions] for document in documents]


def test_anchors_and_the_similarity_open():
    linker = Linker.load("model-5", "index-2-words", precision="float32")
    assert linker.candidate_source.lexicon.read("City of Light").linked == {linker.kb.entity("Paris"): [9, 0]}
    assert linker.similarity.vectors[linker.similarity.numbers("zoo")].any()


def test_changes_ids_and_urls_open():
    kb = KnowledgeBase("index-2")
    assert (kb.entity("NaN"), kb.url(kb.entity("M4")), list(kb.entities_of_form("redplanet"))) == (
        None,
        "https://example.org/mars",
        [kb.entity("Mars")],
    )
    own = KnowledgeBase("index-2-own")
    assert (own.id(own.entity("Mars")), own.url(own.entity("M4"))) == ("M4", "https://example.org/mars")
    assert not any(map(own.is_wikipedia, range(len(own))))


def test_the_words_of_titles_open():
    kb = KnowledgeBase("index-2-words")
    (composition,) = compose_titles(brackets.parse("The [[genus]] of the python"), kb).values()
    assert list(map(kb.title, composition.fits)) == ["Python (genus)"]


def test_an_index_of_version_1_takes_changes():
    update_index(Path("index-1"), [Entry("5", "Io", [], "", "", 0)], ["NaN"])
    kb = KnowledgeBase("index-1")
    assert (kb.manifest["version"], kb.title(kb.entity("5")), kb.entity("NaN")) == (2, "Io", None)


@pytest.mark.parametrize("tagger", ["tagger-1", "tagger-3"])
def test_a_tagger_opens(tagger):
    assert [m.type for m in Tagger.load(tagger).tag("Jordan scored forty points in NYC .")] == ["PER", "LOC"]


def test_a_judge_opens():
    assert (
        not SenseJudge.load("senses-1")
        .judge("python", "The zoo fed its python .", "She wrote the code in Python .")
        .same
    )


def recipe_of_version_1():
    return SavedModel("checkpoint-1-finished").manifest["recipe"] | {"backbone": str(Path("backbone").resolve())}


def test_a_checkpoint_of_version_1_resumes(capsys):
    retired = {"kb_examples": 0, "swap_rate": 0.0, "closing_epochs": 0, "contested_examples": 0}
    recipe, kb = recipe_of_version_1() | retired, KnowledgeBase("index-1")
    # A run is known by the backbone's absolute path, among other things. This is how version 1 names it.
    data = {"name": "corpus.jsonl", "sha256": checksum(Path("corpus.jsonl")), "labels_outside_kb": 0}
    tokenizer = kb.manifest["tokenizer"]["fingerprint"]
    run = digest({"recipe": recipe, "tokenizer": tokenizer, "data": data}, kb.manifest["files"], 1)
    path = Path("checkpoint-1/checkpoint-main/genel-checkpoint.json")
    manifest = json.loads(path.read_text())
    path.write_text(json.dumps(manifest | {"run": run}))
    kept = {key: value for key, value in recipe.items() if key not in retired}
    linking.train(Recipe(**kept), Path("corpus.jsonl"), kb, Path("checkpoint-1"))
    assert f"Resuming from step {manifest['state']['step']}" in capsys.readouterr().err


def test_a_checkpoint_whose_recipe_has_retired_keys_is_started_from():
    kept = {key: value for key, value in recipe_of_version_1().items() if key in Recipe.model_fields}
    recipe, stage = Recipe(**kept | {"learning_rate": 1e-9}), Path("checkpoint-1/checkpoint-main")
    linking.train(recipe, Path("corpus.jsonl"), KnowledgeBase("index-1"), Path("new"), start_from=stage)
    latest = load_file(next(stage.glob("*/latest.safetensors")))
    torch.testing.assert_close(SavedModel("new").weights(), {name: tensor.half() for name, tensor in latest.items()})


def test_a_linker_keeps_the_margin_that_its_ranker_was_fitted_with(model, kb):
    Linker.load("model-5", "index-2-words").save("copy")
    assert Linker.load("copy", "index-2-words").search.margin == 2.5
    assert Linker.load(model, kb.folder).search.margin == 1.5
