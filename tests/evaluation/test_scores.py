from genel import Mention
from genel.evaluation.answers import Pair
from genel.evaluation.scores import Scores, score
from genel.formats.predictions import Answer


def pair(gold, answer):
    return Pair(Mention(0, 1, gold), Answer(answer))


def test_the_competitions_example(kb):
    pairs = [pair("Paris", "Paris")] * 150 + [pair("Paris", "Texas")] * 50 + [pair("Paris", None)] * 100
    assert score(pairs, kb) == Scores(300, 200, 150, 0.75, 0.5, 0.6, 0, 0, 0)


def test_redirects_count_and_gold_outside_the_kb_is_kept(kb):
    pairs = [pair("http://en.wikipedia.org/wiki/K%C3%B6ln", "Cologne"), pair("Mars", "Venus"), pair("Io_I", "Io I")]
    assert score(pairs, kb) == Scores(3, 3, 2, 2 / 3, 2 / 3, 2 / 3, 2, 0, 0)
