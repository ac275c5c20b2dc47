import pytest
import world

from genel import GenelError
from genel.evaluation.answers import Pair, pair_answers
from genel.evaluation.scores import Scores, score


def test_the_competitions_example(kb):
    pairs = [Pair("Paris", "Paris")] * 150 + [Pair("Paris", "Texas")] * 50 + [Pair("Paris", None)] * 100
    assert score(pairs, kb) == Scores(300, 200, 150, 0.75, 0.5, 0.6, 0)


def test_redirects_count_and_gold_outside_the_kb_is_kept(kb):
    pairs = [Pair("http://en.wikipedia.org/wiki/K%C3%B6ln", "Cologne"), Pair("Mars", "Venus"), Pair("Io_I", "Io I")]
    assert score(pairs, kb) == Scores(3, 3, 2, 2 / 3, 2 / 3, 2 / 3, 2)


def test_only_the_rows_of_the_solution_are_scored(tmp_path):
    files = {
        "out.csv": "id,wiki_url\n0,A\n1,NOT_FOUND\n2,B\n",
        "gold.csv": "id,wiki_url\n2,C\n1,D\n",
        "few.csv": "id,wiki_url\n2,C\n",
    }
    world.write_files(tmp_path, files)
    assert pair_answers(tmp_path / "out.csv", tmp_path / "gold.csv") == [Pair("C", "B"), Pair("D", None)]
    with pytest.raises(GenelError, match="lacks 1 of the 2 mentions"):
        pair_answers(tmp_path / "few.csv", tmp_path / "gold.csv")


def test_documents_are_paired_by_id_and_span(tmp_path):
    gold, shuffled = (world.write_jsonl(tmp_path / f"{step}.jsonl", world.CORPUS[::step]) for step in (1, -1))
    titles = [mention.title for document in world.CORPUS for mention in document.mentions]
    assert pair_answers(shuffled, gold) == [Pair(title, title) for title in titles]
