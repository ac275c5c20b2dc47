from random import Random

import world

from genel.training.kb_examples import ExampleMaker
from genel.training.noise import add_noise, sentences_of
from genel.training.swaps import Swapper


def pairs(document):
    return [(document.surface(mention), mention.title) for mention in document.mentions]


def test_a_swap_keeps_the_kind_and_is_the_same_throughout(build):
    kb = build(["Ada Lovelace", "Ada Yonath", "Kent County Cricket Club", "Essex County Cricket Club"])
    document = world.document(
        "[Ada Lovelace|Ada Lovelace] saw [KENT|Kent County Cricket Club]. [Lovelace|Ada Lovelace] left."
    )
    swapper = Swapper(kb, [document])
    swapped = [swapper.swap(document, 1, Random(seed)) for seed in range(20)]
    assert {each.text for each in swapped} == {
        f"Ada {surname} saw {county}. {surname} left."
        for surname in ("Lovelace", "Yonath")
        for county in ("KENT", "ESSEX")
    }
    assert all(name.lower() in title.lower() for each in swapped for name, title in pairs(each))


def test_examples_from_the_kb_use_its_aliases_and_descriptions(kb, vocabulary):
    documents = list(ExampleMaker(kb, vocabulary, []).make(1000, Random(0)))
    taught = {pair for document in documents for pair in pairs(document)}
    assert {("Big Apple", "New York City"), ("Cologne", "Köln"), ("Python", "Python (genus)")} <= taught
    assert all(kb.title(kb.entity(title)) == title != "Python" for _, title in taught)
    assert any("genus of snakes" in document.text for document in documents)


def test_contested_examples_use_names_that_several_entities_have(kb, vocabulary):
    documents = ExampleMaker(kb, vocabulary, []).make(200, Random(0), "contested")
    taught = {pair for document in documents for pair in pairs(document)}
    assert {("Jordan", "Michael Jordan"), ("Paris", "Paris, Texas")} <= taught
    assert {name.lower() for name, _ in taught} == {"jordan", "paris", "python"}


def test_families_are_listed_by_the_names_that_set_them_apart(build, vocabulary):
    places = ["Marion", "Porter", "Greene", "Butler", "Clay"]
    people = [f"John {place}" for place in places]
    kb = build([*people, *(f"{place}{rest}" for place in places for rest in ("", ", Ohio", " County, Iowa"))])
    for sort in ("families", "articles"):
        documents = list(ExampleMaker(kb, vocabulary, []).make(300, Random(0), sort))
        taught = {pair for document in documents for pair in pairs(document)}
        assert {("Marion", "Marion, Ohio"), ("Marion", "Marion County, Iowa")} <= taught
        assert not {title for _, title in taught} & set(people)
        assert all(title.split()[-1] in document.text for document in documents for _, title in pairs(document))


def test_nicknames_are_aliases_that_share_no_word_with_the_title(kb, vocabulary):
    documents = ExampleMaker(kb, vocabulary, []).make(100, Random(0), "nicknames")
    taught = {pair for document in documents for pair in pairs(document)}
    assert ("Big Apple", "New York City") in taught
    assert ("Jordan", "Michael Jordan") not in taught


def test_a_famous_name_keeps_its_meaning_beside_words_of_longer_titles(build, vocabulary):
    items = "item_id,wikipedia_title,en_description,popularity\n1,France,country with a long history,9\n"
    items += "2,History of France,,8\n3,France national rugby team,,8\n"
    kb = build({"wiki_items.csv": items + "".join(f"{number},X{number},,1\n" for number in range(4, 3000))})
    maker = ExampleMaker(kb, vocabulary, [])
    rivalled = list(maker.make(5, Random(0), "rivalled"))
    assert all("history" in document.text for document in rivalled)
    assert {pair for document in rivalled for pair in pairs(document)} == {("France", "France")}
    in_part = {title for document in maker.make(200, Random(0), "partial") for _, title in pairs(document)}
    assert in_part == {"France", "France national rugby team"}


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
