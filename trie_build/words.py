"""The tables of `genel.kb.words.TitleWords`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genel.kb.words import WIDTH, key_words
from trie_build.columns import TEXT, distinct, each, inverse, starts_of


def split_titles(titles: pa.Array) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """The distinct key words, and pairs of an entity and the place of one of its title's among them."""
    pieces = pc.utf8_split_whitespace(titles)
    written, piece = distinct(pieces.flatten())
    split = pa.array(map(key_words.__wrapped__, each(written)), pa.large_list(TEXT), size=len(written))
    words, word = distinct(split.flatten())
    of_piece = pa.LargeListArray.from_arrays(split.offsets, word).take(piece)
    entity = pc.list_parent_indices(pieces).take(pc.list_parent_indices(of_piece))
    return words, entity.to_numpy(), of_piece.flatten().to_numpy()


def word_arrays(entity: np.ndarray, word: np.ndarray, words: int, titles: int) -> dict[str, np.ndarray]:
    """From pairs of an entity and a word's number."""
    counts = np.bincount(word, minlength=words)
    by_count = np.argsort(counts, kind="stable")
    pairs = np.sort(entity << 32 | inverse(by_count)[word])
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    entity, word = pairs >> 32, by_count[pairs.astype(np.int32)]
    place = np.arange(len(pairs)) - starts_of(np.bincount(entity, minlength=titles))[entity]
    table = np.full((titles, WIDTH), words, np.int32)
    table[entity[place < WIDTH], place[place < WIDTH]] = word[place < WIDTH]
    filed = np.flatnonzero(table[:, 1] < words).astype(np.int32)
    filed = filed[np.argsort(table[filed, 0], kind="stable")]
    return {
        "word_rarity": np.pad(np.log((titles + 1) / counts), (0, 1)).astype(np.float32),
        "word_start": starts_of(np.bincount(table[filed, 0], minlength=words)),
        "word_entity": filed,
        "word_second": table[filed, 1],
        "word_rest": table[filed, 2:],
    }
