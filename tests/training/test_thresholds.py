import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from genel.training.ranker.thresholds import f1_threshold, open_threshold, smoothed

CUTS = np.linspace(0, 1, 21)
outcomes = st.lists(st.tuples(st.integers(0, 9), st.sampled_from(["right", "wrong", "absent"])), min_size=1)


def test_smoothing_recovers_the_chances_of_calibrated_scores():
    random = np.random.default_rng(0)
    scores = random.uniform(0.01, 0.99, 20_000)
    assert np.abs(smoothed(scores, random.random(len(scores)) < scores) - scores).max() < 0.02


@given(outcomes)
def test_no_threshold_beats_the_fitted_ones(outcomes):
    scores = np.array([score / 10 for score, _ in outcomes])
    right, absent = (np.array([kind == wanted for _, kind in outcomes]) for wanted in ("right", "absent"))

    def f1(cut):
        return 2 * (right & (scores >= cut)).sum() / ((scores >= cut).sum() + len(scores))

    def correct(cut):
        return np.where(scores >= cut, right, absent).sum()

    assert f1(f1_threshold(scores, right, len(scores))) == max(map(f1, CUTS))
    assert correct(open_threshold(scores, right, absent)) == max(map(correct, CUTS))
