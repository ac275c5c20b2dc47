from random import Random

import pytest
import world

from genel.training.augment.contexts import fragment_of, passage_around, sentences_of
from genel.training.augment.names import mark_short_names, rarest_words, short_names, shorten_names, unknown_people
from genel.training.augment.noise import add_noise


def pairs(document):
    return [(document.surface(mention), mention.title) for mention in document.mentions]


def test_sentences_keep_their_own_mentions():
    document = world.document("He left the U.S. [Army|Army]. Nothing here.\n[Paris|Paris] won. So did [Rome|Rome]")
    assert [(each.text.strip(), pairs(each)) for each in sentences_of(document)] == [
        ("He left the U.S. Army.", [("Army", "Army")]),
        ("Paris won.", [("Paris", "Paris")]),
        ("So did Rome", [("Rome", "Rome")]),
    ]


def test_noise_changes_mentions_and_keeps_their_labels():
    document = world.document(" ".join(world.SENTENCES))
    noisy = add_noise(document, 1, Random(0))
    assert [title for _, title in pairs(noisy)] == [title for _, title in pairs(document)]
    assert pairs(noisy) != pairs(document)


ANCHORS = world.anchors(
    [
        ("Ada Lovelace", "Ada Lovelace", 9),
        ("Africa", "Africa", 500),
        ("river", "River", 9),
        ("LeBron", "LeBron James", 2),
    ]
)


@pytest.mark.parametrize(
    ("title", "names"),
    [
        ("Ada Lovelace", ["Lovelace"]),
        ("LeBron James", ["James", "LeBron"]),
        ("Tom Webb (actor)", ["Webb"]),
        ("South Africa", []),
        ("Ohio River", []),
        ("Bank of Spain", []),
    ],
)
def test_short_names(title, names):
    assert short_names(title, ANCHORS) == names


def test_later_surnames_are_marked_unless_two_people_share_one():
    text = (
        "Lovelace? [Ada Lovelace|Ada Lovelace] met Babbage. Later, Lovelace saw [Al Lee|Al Lee], [Jo Lee|Jo Lee], Lee."
    )
    assert pairs(mark_short_names(world.document(text), "Charles Babbage", ANCHORS))[:4] == [
        ("Ada Lovelace", "Ada Lovelace"),
        ("Babbage", "Charles Babbage"),
        ("Lovelace", "Ada Lovelace"),
        ("Al Lee", "Al Lee"),
    ]
    assert "Lee" not in dict(pairs(mark_short_names(world.document(text), None, ANCHORS)))


def test_only_a_well_known_name_is_cut_short():
    document = world.document("[Ada Lovelace|Ada Lovelace] and [Tom Webb|Tom Webb]")
    assert shorten_names(document, 1, ANCHORS, Random(0)).text == "Lovelace and Tom Webb"


def test_a_full_name_is_cut_to_its_rarer_end(build):
    kb = build(["Ada Lovelace", "Ada Yonath", "Haggin Museum", "Tate Museum", "Paris"])
    document = world.document("[Ada Lovelace|Ada Lovelace] saw [Haggin Museum|Haggin Museum] in [Paris|Paris]")
    cut = rarest_words(document, kb)
    assert (cut.text, pairs(cut)) == (
        "Lovelace saw Haggin in Paris",
        [("Lovelace", "Ada Lovelace"), ("Haggin", "Haggin Museum")],
    )


def test_unknown_people_have_real_names_that_the_kb_lacks(build):
    kb = build(["Ada Lovelace", "Tom Webb", "Ada Webb", "South Africa"])
    documents = [world.document(f"[{name}|{name}] won") for name in ("Ada Lovelace", "Tom Webb", "South Africa")] * 9
    assert {each.text for each in unknown_people(documents, ANCHORS, kb, Random(0))} == {"Tom Lovelace won"}


def test_a_passage_is_whole_lines():
    document = world.document("One.\nIn [Paris|Paris].\nThree.\nFour.")
    passage = passage_around(document, document.mentions[0], 12)
    assert (passage.text, pairs(passage)) == ("In Paris.\nThree.", [("Paris", "Paris")])


def test_a_fragment_keeps_its_mention_whole():
    document = world.document("We all flew out to sunny ([Bora Bora|Bora Bora]) in the spring of that year.")
    fragments = [fragment_of(document, document.mentions[0], Random(seed)) for seed in range(200)]
    assert {pair for each in fragments for pair in pairs(each)} == {
        ("Bora Bora", "Bora Bora"),
        ("bora bora", "Bora Bora"),
    }
    assert {"bora bora", "sunny (Bora Bora) in"} <= {each.text for each in fragments}
