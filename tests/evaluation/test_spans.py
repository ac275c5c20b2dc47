from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report

from genel.evaluation import statistics
from genel.evaluation.spans import score_spans
from genel.formats import read_documents
from genel.formats.pairing import read_predictions

TAG = st.sampled_from(["O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC"])
SENTENCES = st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=8), min_size=1, max_size=5)


@given(SENTENCES)
def test_scores_equal_seqevals(tmp_path_factory, sentences):
    folder, sentences = tmp_path_factory.mktemp("tags"), [[("I-PER", "O")], *sentences]
    sides = [[[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1)]
    sides[0] = [
        [tag if tag[2:] == last[2:] else tag.replace("I-", "B-") for last, tag in pairwise(["O", *tags])]
        for tags in sides[0]
    ]
    for name, side in zip(("gold", "found"), sides):
        (folder / f"{name}.conll").write_text("\n".join("".join(f"word X {tag}\n" for tag in tags) for tags in side))
    found = read_predictions(folder / "found.conll")
    scores = score_spans(
        (gold.mentions, found.twin(gold)[0].mentions) for gold in read_documents(folder / "gold.conll")
    )
    theirs = classification_report(*sides, output_dict=True, zero_division=0)
    for name, ours in (scores.by_type | {"micro avg": scores.typed}).items():
        assert (ours.precision, ours.recall, ours.f1, ours.mentions) == pytest.approx(tuple(theirs[name].values()))


def test_the_interval_is_the_binomials_where_each_document_has_one_mention():
    counts = np.stack([np.arange(400) < 300, np.ones(400)], 1)
    half = 1.96 * (0.75 * 0.25 / 400) ** 0.5
    assert statistics.interval(counts, lambda sums: sums[0] / sums[1]) == pytest.approx(
        [0.75 - half, 0.75 + half], abs=0.006
    )


def test_the_paired_test_is_the_sign_test_where_differences_are_equal():
    assert statistics.paired_test(np.array([1] * 8 + [-1] * 2), np.ones(10))[1] == pytest.approx(112 / 1024, abs=0.02)
    assert statistics.paired_test(np.zeros(5), np.ones(5))[1] == 1


@pytest.mark.parametrize("documents", [1, 5, 6, 7, 12, 40, 400])
def test_the_paired_interval_excludes_zero_just_when_p_is_small(documents):
    random = np.random.default_rng(documents)
    for least in (-3, -2, -1, 1):
        gains = random.integers(least, 4, documents)
        (low, high), p = statistics.paired_test(gains, np.full(documents, 4))
        assert low <= gains.mean() / 4 <= high and (low > 0 or high < 0) == (p < statistics.LEVEL)
    assert (p < statistics.LEVEL) == (documents > 5)


def test_calibration_and_the_curve():
    scores, right = np.array([0.95, 0.95, 0.25, 0.25]), np.array([True, False, True, False])
    assert statistics.calibration_error(scores, right) == pytest.approx(0.35)
    assert [(point["precision"], point["recall"]) for point in statistics.precision_recall(scores, right)] == [
        (0.5, 0.25),
        (0.5, 0.5),
    ]
