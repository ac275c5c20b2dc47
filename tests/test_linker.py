import math
from itertools import count, islice

import pytest
import world

from genel import Document, GenelError, Linker, Mention


@pytest.fixture(scope="module", params=[True, False], ids=["ranker", "beam"])
def linker(request, model, kb):
    return Linker.load(model, kb.folder, ranker=request.param, threshold=0, precision="float32", top_k=50, beams=50)


def test_answers_are_distinct_entities_with_probabilities(linker, kb):
    text = "Qwzx </s> 😀 met Micheal Jordan\r\nin Paris. " * 30
    spans = [(0, 4), (5, 9), (10, 11), (16, 30), (24, 30), (24, 30), (0, len(text)), (len(text) - 7, len(text) - 2)]
    links = linker.link(text, spans)
    assert [(link.start, link.end) for link in links] == spans
    for link in links:
        titles, scores = zip(*((each.title, each.score) for each in link.alternatives))
        assert (link.title, link.score) == (titles[0], scores[0])
        assert link.url == "http://en.wikipedia.org/wiki/" + link.title.replace(" ", "_")
        assert sorted({kb.title(kb.entity(title)) for title in titles}) == sorted(titles)
        assert list(scores) == sorted(scores, reverse=True)
        assert all(math.isfinite(score) and score >= 0 for score in scores) and sum(scores) <= 1.001
        assert linker.ranker or link.score == link.beam_score


def test_a_document_does_not_depend_on_its_batch(linker):
    documents = [*world.CORPUS, Document("empty", ""), world.document(" ".join(world.SENTENCES * 5))]
    for document, links in zip(documents, linker.link_documents(documents), strict=True):
        (alone,) = linker.link_documents([document])
        assert [link.title for link in links] == [link.title for link in alone]
        assert [link.score for link in links] == pytest.approx([link.score for link in alone], abs=1e-3)


def test_gold_labels_are_not_read(linker):
    document = world.CORPUS[0]
    assert linker.link(document.text, [(m.start, m.end) for m in document.mentions]) == next(
        linker.link_documents([document])
    )


@pytest.mark.parametrize(
    ("candidates", "title"), [(("Gaul", "France", "Mars"), "France"), (("Mars",), None), ((), None)]
)
def test_candidates_limit_the_answer(linker, candidates, title):
    ((link,),) = linker.link_documents([Document("0", "Paris", (Mention(0, 5, candidates=candidates),))])
    assert link.title == title
    assert [each.title for each in link.alternatives] == ([title] if title else [])


def test_a_name_is_not_short_for_one_of_another_type(linker):
    def offered(kind):
        mentions = (Mention(0, 14, type="PER"), Mention(22, 28, type=kind))
        links = next(linker.link_documents([Document("0", "Michael Jordan flew , Jordan scored forty", mentions)]))
        return [each.title for each in links[1].alternatives]

    assert "Michael Jordan" in offered("PER") and "Michael Jordan" not in offered("LOC")


def test_documents_are_read_lazily(linker):
    endless = ({"text": "Paris " * 500, "mentions": [{"start": 0, "end": 5}]} for _ in count())
    assert len(list(islice(linker.link_documents(endless), 2))) == 2


def test_a_score_below_the_threshold_is_not_found(model, kb):
    (link,) = Linker.load(model, kb.folder, threshold=1).link("Qwzx", [(0, 4)])
    assert (link.title, link.url) == (None, None)
    assert link.alternatives


@pytest.mark.parametrize(
    "option", [{"threshold": 2}, {"threshold": "x"}, {"beams": 0}, {"device": "tpu"}, {"precision": "x"}]
)
def test_bad_options_are_refused(model, kb, option):
    with pytest.raises(GenelError, match=next(iter(option))):
        Linker.load(model, kb.folder, **option)
