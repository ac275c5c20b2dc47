"""How often the mention's name meant each candidate: in the labelled documents, and in Wikipedia's links."""

import numpy as np

from genel.ranking.features.pairs import Columns, Pairs, column


def counts(pairs: Pairs) -> Columns:
    total = pairs.of_reading(lambda reading: sum(reading.trained.values()))
    return {
        "entity_count": np.log1p(column(pairs.lexicon.counts.get(pair.entity, 0) for pair in pairs)),
        "form_share": column(pair.reading.trained.get(pair.entity, 0) for pair in pairs) / (total + 0.5),
        "form_count": np.log1p(total),
        # 0 but for a fine-tuned model: the log of the share of the name's labels that are not NOT_FOUND.
        "form_found": -np.log1p(pairs.of_reading(lambda reading: pairs.lexicon.not_found[reading.form]) / (total + 1)),
    }


def anchors(pairs: Pairs) -> Columns:
    """All are 0 for a user's own entity, of which Wikipedia's links say nothing."""
    links = column(map(pairs.lexicon.links_to, pairs.entity.tolist()))
    own, lower = column(n for pair in pairs for n in pair.reading.linked.get(pair.entity, (0, 0))).reshape(-1, 2).T
    total = pairs.of_reading(lambda reading: reading.links[0])
    total_lower = pairs.of_reading(lambda reading: reading.links[1])
    within_kb = pairs.of_reading(lambda reading: sum(count for count, _ in reading.linked.values()))
    is_lower = pairs.of_reading(lambda reading: reading.surface.islower())
    own_in_case, total_in_case = np.where(is_lower, [lower, total_lower], [own - lower, total - total_lower])
    columns = {
        "has_anchors": 1,
        "entity_links": np.log1p(links.clip(min=0)),
        "entity_links_behind": pairs.behind(np.log1p(links.clip(min=0))),
        "anchor_count": np.log1p(own),
        "anchor_total": np.log1p(total),
        "anchor_share": own / (total + 0.5),
        "anchor_share_in_case": own_in_case / (total_in_case + 0.5),
        "anchor_share_outside": (total - within_kb) / (total + 0.5),
        "anchor_share_of_entity": own / (links + 0.5),
    }
    return {name: values * (links >= 0) for name, values in columns.items()}


GROUPS = (counts, anchors)
