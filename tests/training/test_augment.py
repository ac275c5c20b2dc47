from random import Random

import world

from genel.training.augment.contexts import sentences_of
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
