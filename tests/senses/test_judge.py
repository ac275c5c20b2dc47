import io
import json

import pytest

from genel import GenelError, SenseJudge
from genel.senses.words import find_use, shared_words

ZOO, CODE = "The zoo fed its python .", "She wrote the code in Python ."


@pytest.mark.parametrize(
    ("word", "sentence", "found"),
    [
        ("bank", "The banker closed two Banks.", "Banks"),
        ("go", "She went home.", "went"),
        ("carried", "Sound carries well.", "carries"),
        ("run", "She ran a long run.", "run"),
        ("meet", "We are meeting at noon.", "meeting"),
        ("break", "It broke.", "broke"),
        ("leaf", "The leaves fell.", "leaves"),
        ("take off", "😀 It took off.", "took off"),
        ("café", "A cafe\u0301.", "cafe\u0301"),
    ],
)
def test_a_word_is_found_in_any_form(word, sentence, found):
    use = find_use(word, sentence)
    assert use.surface(*use.mentions) == found


@pytest.mark.parametrize("word", ["ban", "", "?"])
def test_a_missing_word_is_refused(word):
    with pytest.raises(GenelError, match="is not in the sentence"):
        find_use(word, "The band met a banker.")


def test_shared_words_are_content_words():
    assert shared_words("She sat on the bank, the left bank.", "She sits, and the banks don't.") == ["sat", "bank"]


def test_the_order_of_the_sentences_does_not_matter(judge):
    loaded = SenseJudge.load(judge, precision="float32")
    one, other = loaded.judge("python", ZOO, CODE), loaded.judge("python", CODE, ZOO)
    assert one.probability == pytest.approx(other.probability)
    assert not one.same
    assert 0 <= loaded.judge("python", "The zoo . " * 500 + ZOO, CODE).probability <= 1


def test_the_command(genel, judge, tmp_path, monkeypatch):
    model, data = ("--model", judge), judge.parent / "train.data.txt"
    assert genel("same-sense", "python", ZOO, CODE, *model)[1].startswith("F\t0.")
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{ZOO}\n{CODE}\n"))
    assert "python\tF\t0." in genel("same-sense", *model)[1]
    assert "share no content word" in genel("same-sense", ZOO, "The end.", *model)[2]
    assert "is the input" in genel("same-sense", "--file", data, "--out", judge.parent / "train.gold.txt", *model)[2]
    genel("same-sense", "--file", data, "--out", tmp_path / "out.txt", *model)
    scores = json.loads(genel("evaluate", tmp_path / "out.txt", "--gold", judge.parent / "train.gold.txt", "--json")[1])
    assert scores == {"accuracy": 1, "precision": 1, "recall": 1, "f1": 1}
