from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from genel.tagging.crf import Crf, tags_of


def random_crf(seed, words):
    torch.manual_seed(seed)
    crf = Crf(2)
    crf.transitions.data.normal_()
    return crf, 3 * torch.randn(words, 5)


def paths(crf, emissions):
    """The slow twin: the score of every sequence in which an I follows its B or itself."""
    moves, rows = crf.transitions.tolist(), emissions.tolist()
    return {
        tags: sum(row[tag] for row, tag in zip(rows, tags)) + sum(moves[a][b] for a, b in pairwise(tags))
        for tags in product(range(5), repeat=len(rows))
        if all(b not in (2, 4) or a in (b - 1, b) for a, b in pairwise(tags))
    }


@given(st.integers(0, 999), st.lists(st.integers(1, 4), min_size=1, max_size=3))
def test_the_likelihood_equals_a_sum_over_the_allowed_paths(seed, lengths):
    crf, emissions = random_crf(seed, sum(lengths))
    allowed, expected = [], 0
    for chain in emissions.split(lengths):
        scores = paths(crf, chain)
        own = (torch.rand(len(chain), 5) < 0.3) | torch.eye(5).bool()[[*list(scores)[seed % len(scores)]]]
        rows = own.tolist()
        right = [score for tags, score in scores.items() if all(row[tag] for row, tag in zip(rows, tags))]
        expected += np.logaddexp.reduce(right) - np.logaddexp.reduce(list(scores.values()))
        allowed.append(own)
    opens = torch.cat([torch.arange(length) == 0 for length in lengths])
    assert crf(emissions, torch.cat(allowed), opens).item() == pytest.approx(expected, abs=1e-2)


@given(st.integers(0, 999), st.integers(1, 5))
def test_a_spans_probability_is_that_of_the_paths_with_it(seed, words):
    crf, emissions = random_crf(seed, words)
    scores = {tags: score for tags, score in paths(crf, emissions).items() if tags[0] not in (2, 4)}
    total, chances = np.logaddexp.reduce(list(scores.values())), Counter()
    for tags, score in scores.items():
        for start in (place for place, tag in enumerate(tags) if tag % 2):
            end = next(place for place, tag in enumerate((*tags, 0)) if place > start and tag != tags[start] + 1)
            chances[start, end, tags[start] // 2] += np.exp(score - total)
    expected = {span: chance for span, chance in chances.items() if chance > 0.05}
    assert dict(crf.likely_spans(emissions.numpy(), 0.05)) == pytest.approx(expected, abs=1e-4)


def test_the_longest_of_nested_spans_is_learned():
    assert tags_of([(1, 2, 0), (0, 3, 1), (3, 4, 0)], 5).tolist() == [3, 4, 4, 1, 0]
