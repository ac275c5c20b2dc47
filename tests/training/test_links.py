from random import Random

import pytest
import torch
import world

from genel import GenelError, Linker
from genel.model.saved import SavedModel
from genel.training.corpora.links import Links
from genel.training.corpora.sampling import sample_links, usefulness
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
    assert {m.title for d in sample_links(links, 200, recipe, Random(0)) for m in d.mentions} == {"Paris", "Köln"}
    anchors = links.anchors_without([article.document for article in links.files[0].held_out()])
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
