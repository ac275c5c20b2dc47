from dataclasses import replace
from random import Random

import numpy as np
import pytest
import world

from genel.candidates.lookup import Lexicon
from genel.ranking.evidence import FEATURES, OF_LIST, Features
from genel.ranking.ranker import Ranker
from genel.training.corpora.gold import count_labels
from genel.training.ranker.fitting import answers, fit_ranker
from genel.training.ranker.lists import Lister
from genel.training.ranker.samples import Sample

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


def samples(count, limited):
    """With no list the entity that has the mention's name is right, and with a list the other one."""
    features = np.zeros((2, len(FEATURES)), np.float32)
    features[0, list(FEATURES).index("same_title")] = 1
    condition, golds = "close lists" if limited else "clean", range(0, 2 * count, 2)
    return [Sample(condition, Features([e, e + 1], features, limited), {}, e + limited, True) for e in golds]


@pytest.fixture(scope="module")
def ranker():
    return fit_ranker(samples(200, False) + samples(2000, True), 0)


def test_lists_teach_the_ranker_nothing_about_other_mentions(ranker):
    plain = fit_ranker(samples(200, False), 0)
    assert plain.for_lists is None and not OF_LIST.keys() & plain.features
    assert replace(ranker, for_lists=None).to_json() == plain.to_json()


def test_each_mention_of_a_batch_is_judged_by_whether_it_has_a_list(ranker):
    empty = replace(samples(1, True)[0], evidence=Features([], np.zeros((0, len(FEATURES)), np.float32), True))
    mixed = [*samples(1, True), empty, *samples(2, False), *samples(1, True)]
    assert answers(mixed, Ranker.from_json(ranker.to_json()))[1].tolist() == [True, False, True, True, True]


def test_a_few_lists_do_not_overturn_the_ranker():
    ranker = fit_ranker(samples(200, False) + samples(3, True), 0)
    assert not answers(samples(1, True), ranker)[1].any()
