import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from genel.kb.titles import tidy, unqualified
from genel.kb.vocabulary import key_of, tokens_of

titles = st.lists(st.text("ab é(),'_😀<s>/", min_size=1, max_size=9).map(tidy).filter(bool), min_size=1, max_size=25)


def walk(trie, node=0, prefix=()):
    """Each node with the tokens that lead to it."""
    yield node, prefix
    for child in range(trie.first_child[node], trie.first_child[node + 1]):
        yield from walk(trie, child, (*prefix, int(trie.token[child])))


@given(st.lists(st.lists(st.integers(0, 70_000) | st.integers(0xD7FD, 0xE001) | st.just(0), max_size=4), max_size=6))
def test_keys_hold_any_token_and_sort_as_tokens_do(sequences):
    keys = [key_of(tokens) for tokens in sequences]
    assert all(b"\0" not in key.encode() for key in keys)
    assert [tokens_of(key) for key in sorted(keys, key=str.encode)] == sorted(sequences)


@given(titles)
def test_child_arrays_equal_the_marisa_trie_and_a_dict(build, vocabulary, titles):
    kb = build(titles)
    meanings = {}
    for title in titles:
        for tokens in vocabulary.encode_names([title, unqualified(title)]):  # whole, where the build goes word by word
            meanings.setdefault((*tokens, vocabulary.eos), set()).add(title)
    names = sorted(meanings)
    trie = kb.trie
    nodes = dict(walk(trie))
    assert set(nodes.values()) == {name[:length] for name in names for length in range(len(name) + 1)}
    assert len(nodes) == len(trie.token)
    for node, prefix in nodes.items():
        below = sorted(tuple(tokens_of(key)) for key in kb.names.keys(key_of(prefix)))
        assert below == [name for name in names if name[: len(prefix)] == prefix]
        assert names[trie.first_name[node]] == below[0]
    for number, name in enumerate(names):
        assert tuple(kb.name_tokens(number)) == name
        assert set(map(kb.title, kb.entities_of_name(number))) == meanings[name]


@given(st.data())
def test_closed_nodes_cut_off_just_the_given_names(kb, data):
    names = data.draw(st.sets(st.integers(0, kb.trie.names - 1)))
    closed = kb.trie.nodes_only_of(np.array(sorted(names), int))
    cut = {
        kb.trie.first_name[node]
        for top in closed
        for node, _ in walk(kb.trie, top)
        if kb.trie.first_child[node] == kb.trie.first_child[node + 1]
    }
    assert cut == names
