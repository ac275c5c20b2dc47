from collections import Counter

import numpy as np
import pytest
import world
from hypothesis import given
from hypothesis import strategies as st

from genel.candidates.composing import compose_titles
from genel.kb.words import WIDTH, key_words

WORDS = ["Ash", "Elm", "Oak", "oaks", "Yew", "(Fir)", "Bay,", "Élm", "of", "F.C.", "Box-Ivy", "Fig"]
PLACES = ["Marion", "Porter", "Greene"]
TITLES = [
    *(f"{place}{rest}" for place in PLACES for rest in ("", " County, Iowa", " County, Ohio")),
    *("Marion, Iowa", "Deserts of California", "James Van Allen", "Iowa", "Ohio"),
    *(f"Filler {number}" for number in range(50)),
]


@pytest.fixture(scope="module")
def places(build):
    return build(TITLES)


def composed(marked, kb):
    compositions = compose_titles(world.document(marked), kb)
    return {surface: list(map(kb.title, each.fits)) for surface, each in compositions.items()}


@given(
    st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=10).map(" ".join), min_size=1, max_size=15),
    st.sets(st.sampled_from(WORDS)),
)
def test_finding_titles_equals_reading_every_one(build, titles, text):
    kb = build(titles)
    words = kb.words.numbers_of(key_words(" ".join(sorted(text))))
    numbers = list(words.values())
    found = kb.words.find(np.array(numbers, np.intp))
    own = [list(map(kb.words.numbers.get, key_words(kb.title(entity)))) for entity in range(len(kb))]
    counts = Counter(word for each in own for word in each)
    rarest = [sorted(set(each), key=lambda word: (counts[word], word))[:WIDTH] for each in own]
    expected = {entity: each for entity, each in enumerate(rarest) if len(each) > 1 and set(each[:2]) <= set(numbers)}
    rows = zip(found.entities.tolist(), found.words.tolist())
    assert {entity: [word for word in row if word in counts] for entity, row in rows} == expected
    assert found.places.tolist() == [[numbers.index(w) if w in numbers else -1 for w in row] for row in found.words]


def test_a_list_takes_the_pattern_that_all_its_names_fit(places):
    titles = composed("Each county of Iowa voted: [Marion|], [Porter|] and [Greene|].", places)
    assert [titles[place][0] for place in PLACES] == [f"{place} County, Iowa" for place in PLACES]
    assert composed("[Marion|] is in Iowa.", places)["Marion"][0] == "Marion, Iowa"


def test_words_may_be_reordered_inflected_or_left_out(places):
    assert composed("[California desert|], [James Alfred Van Allen|], [?|] and [Zorblax|]", places) == {
        "California desert": ["Deserts of California"],
        "James Alfred Van Allen": ["James Van Allen"],
        "?": [],
        "Zorblax": [],
    }


def test_a_long_document_is_read_in_passages_after_its_first_words(places):
    gap = "and so on " * 1200
    assert composed(f"In Iowa {gap} Ohio {gap} [Porter|] county", places)["Porter"] == ["Porter County, Iowa"]


def test_hidden_entities_are_not_composed(places):
    view = places.without([places.entity("Porter County, Iowa")])
    assert composed("[Porter|] county, Iowa", view) == {"Porter": []}
