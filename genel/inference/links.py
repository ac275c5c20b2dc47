"""The last step: from a mention's scored entities to its link."""

from collections.abc import Mapping

from genel.documents import Alternative, Link, Mention
from genel.kb.index import KnowledgeBase

Scores = Mapping[int, float]  # by entity


def make_link(
    kb: KnowledgeBase, threshold: float, top_k: int, mention: Mention, scores: Scores, beam_scores: Scores
) -> Link:
    """A tagger's doubt that the span is a mention lowers every score."""
    if not scores:
        return Link(mention.start, mention.end, None, None, 0.0, (), 0.0, mention.type)
    ranked = sorted(scores, key=lambda entity: (-scores[entity], entity))[: max(top_k, 1)]
    options = tuple(Alternative(kb.title(entity), kb.url(entity), mention.score * scores[entity]) for entity in ranked)
    best, beam_score = options[0], mention.score * beam_scores.get(ranked[0], 0.0)
    title, url, id = (best.title, best.url, kb.id(ranked[0])) if best.score >= threshold else (None,) * 3
    return Link(mention.start, mention.end, title, url, best.score, options[:top_k], beam_score, mention.type, id)
