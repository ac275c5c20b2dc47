"""Chooses the runs of tokens that the encoder averages into one row each, so that its later layers read fewer."""

import numpy as np

from genel.model.windows import BEGINS, OUTSIDE, Window

_LONGEST_RUN = 6
_TOKENS_PER_STEP = 24  # of a window, for each further token in a run: a short text has none to spare
_WIDEST_REACH = 8  # tokens on either side of a mention
_TOKENS_PER_REACH = 8  # for each mention: the fewer there are, the less it costs to keep their surroundings


def starts_of_rows(window: Window) -> np.ndarray:
    """Whether each token starts a row. A mention's tokens and those near them stay alone."""
    length, mentions = len(window.marks), max(int((window.marks == BEGINS).sum()), 1)
    reach = min(max(length // (_TOKENS_PER_REACH * mentions), 1), _WIDEST_REACH)
    return starts_of_runs(window.marks != OUTSIDE, reach, min(1 + length // _TOKENS_PER_STEP, _LONGEST_RUN))


def starts_of_runs(kept: np.ndarray, reach: int, longest: int = _LONGEST_RUN) -> np.ndarray:
    """Whether each place starts a run. The two ends, and what is within `reach` of a `kept` place, are runs of one."""
    places = np.arange(len(kept))
    alone = np.convolve(kept, np.ones(2 * reach + 1))[places + reach] > 0
    alone[[0, -1]] = True
    since = places - np.maximum.accumulate(places * alone)
    return alone | ((since - 1) % longest == 0)
