"""How each candidate agrees with what the document's other mentions are believed to be."""

from genel.ranking.features.pairs import Columns, Pairs, column


def votes(pairs: Pairs) -> Columns:
    return {
        "repeat_vote": column(search.beliefs.about[search.surface].get(entity, 0) for search, entity, *_ in pairs),
        "other_vote": column(search.beliefs.vote(entity, search.surface) for search, entity, *_ in pairs),
        "longer_vote": column(max([0, *(each.get(p.entity, 0) for each in p.search.longer)]) for p in pairs),
        "has_longer": pairs.of_search(lambda search: bool(search.longer)),
        "echo": column(pair.search.beliefs.echo(pair.overlap.extras, pair.search.surface) for pair in pairs),
    }


GROUPS = (votes,)
