"""Chooses the runs of context that the encoder averages into one row each, so that its later layers read fewer."""

import numpy as np

from genel.model.windows import BEGINS, OUTSIDE, Window

_LONGEST_RUN = 6  # tokens
_TOKENS_PER_STEP = 24  # of a window, for each further token in a run: a short text has none to spare
_WIDEST_REACH = 8  # tokens on either side of a mention
_TOKENS_PER_REACH = 8  # for each mention: the fewer there are, the less it costs to keep their surroundings


def starts_of_rows(window: Window) -> np.ndarray:
    """Whether each token starts a row. A mention's tokens, those near them and the window's ends stay alone."""
    length, mentions = len(window.marks), max(int((window.marks == BEGINS).sum()), 1)
    reach = min(max(length // (_TOKENS_PER_REACH * mentions), 1), _WIDEST_REACH)
    alone = np.convolve(window.marks != OUTSIDE, np.ones(2 * reach + 1))[reach:-reach] > 0
    alone[[0, -1]] = True
    places = np.arange(length)
    since = places - np.maximum.accumulate(places * alone)
    return alone | ((since - 1) % min(1 + length // _TOKENS_PER_STEP, _LONGEST_RUN) == 0)
