from random import Random

import pytest

from genel.training.library import Library
from genel.training.noise import compose
from genel.training.stubs import Stubs
from genel.training.usages import PLACES

TOWNS = ["Hunslet", "Barrow", "Oldham", "Leigh"]
ENTITIES = {
    **dict.fromkeys(TOWNS, "town in England"),
    **{f"{town} Borough R.L.F.C.": "rugby league club" for town in TOWNS},
    **{f"{year} Challenge Cup": "" for year in (1901, 1902, 1903)},
    **{f"{name}{rest}": "" for name in ("Clay", "Marion", "Porter") for rest in (", Iowa", " County, Iowa")},
    "Ned Tackle": "rugby league footballer who played as a hooker",
    "Blue moth": "species of insect",
}


@pytest.fixture(scope="module")
def kb(build):
    rows = (f'{number},"{title}",{description}\n' for number, (title, description) in enumerate(ENTITIES.items()))
    return build({"wiki_items.csv": "item_id,wikipedia_title,en_description\n" + "".join(rows)})


def written(kb):
    stubs, random = Stubs(kb), Random(0)
    return [compose("stub", stubs.write(random)) for _ in range(500)]


def taught(documents):
    return {(document.surface(mention), mention.title) for document in documents for mention in document.mentions}


def test_a_name_stands_for_each_kind_of_entity_that_goes_by_it(kb):
    assert taught(written(kb)) >= {
        ("Barrow", "Barrow"),
        ("Barrow", "Barrow Borough R.L.F.C."),
        ("Barrow Borough", "Barrow Borough R.L.F.C."),
        ("Marion", "Marion, Iowa"),
        ("Marion", "Marion County, Iowa"),
        ("1902", "1902 Challenge Cup"),
    }


def test_the_text_holds_what_the_name_leaves_out(kb):
    for document in written(kb):
        for _, title in taught([document]):
            assert all(word in document.text for word in ("Iowa", "Challenge Cup") if word in title)


def test_a_place_is_framed_as_one(kb):
    frames = tuple(frame.removesuffix("{}") for frame in PLACES.frames.split("|"))
    for document in written(kb):
        for mention in document.mentions:
            if mention.title in TOWNS:
                assert document.text[: mention.start].endswith((*frames, ", ", " and "))


def test_removed_entities_are_left_out(kb):
    gone = ["Barrow", "Marion County, Iowa", "Ned Tackle"]
    documents = written(kb.without(map(kb.entity, gone)))
    assert not {title for _, title in taught(documents)} & set(gone)
    assert not any("hooker" in document.text for document in documents)


def test_a_kb_with_no_peers_has_no_stubs(build):
    assert Stubs(build(["Widget", "Gadget"])).write(Random(0)) is None


def test_the_library_finds_descriptions_on_the_topic(kb):
    library = Library(kb)
    assert list(map(kb.title, library.about({"hooker": 1, "rugby": 1}, 1, Random(0)))) == ["Ned Tackle"]
    assert library.about({"zebra": 1}, 3, Random(0)) == []
