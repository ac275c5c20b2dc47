"""Lists of names, whose matches in a text are features for the tagger."""

from collections.abc import Sequence

import marisa_trie
import numpy as np

from genel.tagging.words import Word, split_words

_LONGEST = 12  # words


class Gazetteers:
    def __init__(self, lists: Sequence[Sequence[str]]) -> None:
        self.lists = lists
        self._tries = [marisa_trie.Trie(_key(split_words(name)) for name in names) for names in lists]

    @property
    def width(self) -> int:
        return 2 * len(self.lists)

    def features(self, words: Sequence[Word]) -> np.ndarray:
        """[words, 2 * lists]: whether a name of each list starts at the word, and whether one goes on through it."""
        features = np.zeros((len(words), self.width), np.float32)
        for start in range(len(words) if self.lists else 0):
            ahead = _key(words[start : start + _LONGEST])
            for number, trie in enumerate(self._tries):
                if length := max((name.count(" ") for name in trie.prefixes(ahead)), default=0):
                    features[start, 2 * number] = features[start + 1 : start + length, 2 * number + 1] = 1
        return features


def _key(words: Sequence[Word]) -> str:
    return "".join(word.text.casefold() + " " for word in words)
