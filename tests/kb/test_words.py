import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from genel.kb.titles import fold
from genel.kb.words import _among, key_words, words_of

NUMBERS = st.builds(lambda high, low: high << 16 | low, st.integers(0, 2), st.integers(0, 5))


@given(st.text("aS1 .'_-\t", max_size=12) | st.text(st.characters(codec="ascii")))
def test_ascii_is_read_as_any_other_text(text):
    other = text + "\N{EM DASH}"
    assert (words_of(text), key_words(text), fold(f"a{text}")) == (words_of(other), key_words(other), fold(f"a{other}"))


@given(st.lists(NUMBERS), st.lists(NUMBERS, unique=True))
def test_numbers_that_share_their_low_bits_are_told_apart(values, numbers):
    hits, places = _among(np.array(values, np.int32), np.array(numbers, np.intp))
    assert [*zip(hits, places)] == [(hit, numbers.index(each)) for hit, each in enumerate(values) if each in numbers]
