from dataclasses import replace
from random import Random

import numpy as np
import pytest
import world

from genel.candidates.lookup import Lexicon
from genel.ranking.features import Features
from genel.ranking.ranker import Ranker
from genel.training.corpora.gold import count_labels
from genel.training.ranker.conditions import Condition
from genel.training.ranker.fitting import fit_ranker
from genel.training.ranker.lists import Lister
from genel.training.ranker.samples import Samples

CORPUS = [world.document("[Paris|Paris, Texas] and [Paris|Paris, Texas]"), world.document("[Paris|Earth]")]


def lists(kb, found=None):
    lister = Lister(Lexicon(kb, count_labels(CORPUS)))
    return [[m.candidates for m in lister.listed(CORPUS[0], Random(seed), found).mentions] for seed in range(200)]


def test_a_close_list_has_namesakes_and_now_and_then_lacks_the_answer(kb):
    drawn = lists(kb)
    assert all(first == second for first, second in drawn)
    assert {first for first, _ in drawn} == {("Paris", "Paris, Texas"), ("Paris",)}
    assert sum("Paris, Texas" in first for first, _ in drawn) > 180


def test_a_loose_list_adds_neighbours_other_meanings_and_what_the_search_found(kb):
    drawn = lists(kb, [[kb.entity("Köln")]] * 2)
    assert {title for first, _ in drawn for title in first} == {
        "Paris",
        "Paris, Texas",
        "France",
        "Texas",
        "Earth",
        "Köln",
    }


def test_no_list_has_an_entity_that_the_kb_hides(kb):
    assert not any("France" in first for first, _ in lists(kb.without([kb.entity("France")]), [[], []]))


def samples(count, limited, size=2):
    """With no list the entity that has the mention's name is right, and with a list the other one."""
    values = np.tile(np.float32([[1, 0], [0, 0]][:size]).reshape(-1, 2), (count, 1))
    groups, sizes = {"same_title": "matching", "list_size": "lists"}, np.full(count, size)
    features = Features(groups, values, np.arange(size * count), sizes, np.full(count, limited))
    return Samples(features, np.arange(0, 2 * count, 2) + limited, [{}] * count)


def fit(free, listed=0):
    counts = {"clean": free, "listed": listed}
    return fit_ranker([(Condition("", k, 1.0, []), samples(n, k == "listed")) for k, n in counts.items() if n], 0)


@pytest.fixture(scope="module")
def ranker():
    return fit(200, 2000)


def test_lists_teach_the_ranker_nothing_about_other_mentions(ranker):
    plain = fit(200)
    assert (plain.for_lists, plain.features) == (None, ["same_title"])
    assert replace(ranker, for_lists=None).to_json() == plain.to_json()


def test_each_mention_of_a_batch_is_judged_by_whether_it_has_a_list(ranker):
    mixed = Samples.join([samples(1, True), samples(1, True, size=0), samples(2, False), samples(1, True)])
    assert mixed.answers(Ranker.from_json(ranker.to_json()))[1].tolist() == [True, False, True, True, True]


def test_a_few_lists_do_not_overturn_the_ranker():
    assert not samples(1, True).answers(fit(200, 3))[1].any()
