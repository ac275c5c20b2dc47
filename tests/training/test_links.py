from functools import partial

import pytest
import torch
import world

from genel import GenelError, Linker
from genel.candidates.anchors import Anchors
from genel.model.saved import SavedModel, save_model
from genel.training.corpora.links import Links
from genel.training.corpora.sampling import draw_passage, usefulness
from genel.training.examples import DrawnExamples
from genel.training.tasks.linking import train


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return world.write_links(tmp_path_factory.mktemp("links"))


def test_a_model_learns_from_links_and_keeps_their_anchors(recipe, corpus, kb, folder, tmp_path):
    train(recipe.model_copy(update={"links": 300, "replayed_links": 50}), corpus, kb, tmp_path, links_folder=folder)
    linker = Linker.load(tmp_path, kb.folder, threshold=0, top_k=20)
    found = [[link.title for link in links] for links in linker.link_documents(world.CORPUS)]
    assert found == [[mention.title for mention in document.mentions] for document in world.CORPUS]
    (link,) = linker.link("City of Light", [(0, 13)])
    assert "Paris" in [each.title for each in link.alternatives]
    assert linker.similarity.numbers("zoo") != [0]
    assert set(linker.saved.manifest["data"]["links"]) == {"anchors.tsv", "articles.jsonl"}


def test_held_out_articles_are_never_drawn_nor_counted(recipe, kb, tmp_path):
    documents = [world.document(f"In [{title}|{title}] .") for title in ["Paris", "Cologne"] * 6 + ["Texas"]]
    world.write_files(tmp_path, {"anchors.tsv": "Paris\tParis\t6\n\nTexas\tTexas\t1\n"})
    world.write_jsonl(tmp_path / "articles.jsonl", documents)
    links = Links(tmp_path, kb)
    assert {m.title for n in range(200) for d in draw_passage(links, recipe, n) for m in d.mentions} == {
        "Paris",
        "Köln",
    }
    anchors = Anchors.of_table(links.table_without([article.document for article in links.files[0].held_out()]))
    assert (links.anchors.count("Texas"), anchors.count("Texas"), anchors.count("Paris")) == (1, 0, 6)


def test_an_ambiguous_link_is_likelier_to_be_learned_than_one_that_is_its_own_title():
    anchors = world.anchors([("Paris", "Paris", 9), ("Paris", "Paris, Texas", 2), ("Köln", "Köln", 3)])
    chances = [usefulness(*link, anchors) for link in [("Köln", "Köln"), ("Paris", "Paris"), ("Paris", "Paris, Texas")]]
    assert chances[0] < chances[1] < chances[2] == 1


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.jsonl": ""}, "needs a folder of .jsonl articles and a .tsv"),
        ({"a.jsonl": "{", "a.tsv": ""}, "a.jsonl, row 1: not JSON"),
        ({"a.jsonl": "", "a.tsv": ""}, "needs two articles"),
        ({"a.jsonl": "", "a.tsv": "Paris,Paris,1"}, "a.tsv, row 1: expected an anchor"),
    ],
)
def test_a_bad_folder_is_refused(kb, tmp_path, files, message):
    with pytest.raises(GenelError, match=message):
        links = Links(world.write_files(tmp_path, files), kb)
        _ = links.anchors, links.files


def test_a_recipe_of_links_needs_their_folder(recipe, corpus, kb, tmp_path):
    with pytest.raises(GenelError, match="--links"):
        train(recipe.model_copy(update={"links": 1}), corpus, kb, tmp_path)


def test_a_run_starts_from_an_earlier_model(recipe, corpus, kb, model, tmp_path):
    idle = recipe.model_copy(update={"epochs": 1, "learning_rate": 1e-9})
    train(idle, corpus, kb, tmp_path / "next", start_from=model)
    earlier, later = SavedModel(model), SavedModel(tmp_path / "next")
    torch.testing.assert_close(later.weights(), earlier.weights())
    assert later.manifest["data"]["from"] == earlier.manifest["weights_sha256"]
    with pytest.raises(GenelError, match="has other layers"):
        train(idle.model_copy(update={"lora_rank": 2}), corpus, kb, tmp_path / "other", start_from=model)


def test_a_run_with_no_epochs_fits_a_ranker_to_the_generator_that_it_is_given(recipe, corpus, kb, model, tmp_path):
    idle = recipe.model_copy(update={"epochs": 0})
    train(idle, corpus, kb, tmp_path, start_from=model)
    assert SavedModel(tmp_path).manifest["weights_sha256"] == SavedModel(model).manifest["weights_sha256"]
    with pytest.raises(GenelError, match="--from"):
        train(idle, corpus, kb, tmp_path / "other")


def test_rounded_adapters_come_back_within_half_a_step(tmp_path):
    weights = {"up.lora_A.default.weight": torch.randn(4, 50), "norm.weight": torch.randn(50)}
    save_model(tmp_path, {"recipe": {"backbone": "", "window": 1, "lora_bits": 5}}, weights, None)
    stored, (name, exact) = SavedModel(tmp_path).weights(), next(iter(weights.items()))
    assert ((stored[name] - exact).abs() <= exact.abs().amax(1, keepdim=True) / 29.99).all()
    assert len(stored[name][0].unique()) < 2**5
    assert stored.keys() == weights.keys() and torch.equal(stored["norm.weight"], weights["norm.weight"].half())


def test_a_drawn_batch_depends_on_its_number_alone(recipe, kb, vocabulary, folder):
    recipe = recipe.model_copy(update={"links": 300})
    one, other = (DrawnExamples(partial(draw_passage, Links(folder, kb), recipe), vocabulary, recipe) for _ in "ab")
    forwards = [one[number].names for number in range(len(one))]
    assert forwards[::-1] == [other[number].names for number in reversed(range(len(other)))]
    assert sum(map(len, forwards)) == pytest.approx(300, rel=0.2)
