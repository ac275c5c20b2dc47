"""The last step: from a mention's scored entities to its link."""

from collections.abc import Mapping

from genel.documents import Alternative, Link, Mention
from genel.kb.index import KnowledgeBase

Scores = Mapping[int, float]  # by entity


def make_link(
    kb: KnowledgeBase, threshold: float, top_k: int, mention: Mention, scores: Scores, beam_scores: Scores
) -> Link:
    """A tagger's doubt that the span is a mention lowers every score."""
    ranked = sorted(filter(kb.is_answer, scores), key=lambda entity: (-scores[entity], entity))[: max(top_k, 1)]
    if not ranked:
        return Link(mention.start, mention.end, None, None, 0.0, (), 0.0, mention.type)
    options = tuple(
        Alternative(kb.title(entity), kb.url(entity), mention.score * scores[entity], kb.page_id(entity), kb.id(entity))
        for entity in ranked
    )
    entity, best = ranked[0], options[0]
    rest = best.score, options[:top_k], mention.score * beam_scores.get(entity, 0.0), mention.type
    if best.score < threshold:
        return Link(mention.start, mention.end, None, None, *rest)
    facts = best.entity_id, kb.description(entity) or None, best.page_id
    return Link(mention.start, mention.end, best.title, best.url, *rest, *facts)
