"""The features by which the ranker judges each candidate."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from genel.candidates.composing import Composition, Fit
from genel.candidates.lookup import Lexicon
from genel.candidates.sets import Candidate, CandidateSet
from genel.ranking.context import Context
from genel.ranking.matching import OF_NAME, Match, Matcher, share_of

# In the order in which `FeatureExtractor` gives them, each with the group that an ablation or a poorer KB takes away.
_OF_MENTION = {
    "probability": "generator",
    "behind": "generator",
    "share": "generator",
    "title_score": "generator",
    "title_behind": "generator",
    "unscored": "generator",
    "unfollowed": "generator",
    "family": "generator",
    "family_behind": "generator",
    "mended": "generator",
    "other_reading": "generator",
    "repeat_vote": "votes",
    "other_vote": "votes",
    "longer_vote": "votes",
    "has_longer": "votes",
    "echo": "votes",
    "extras_in_text": "text",
    "links": "statements",
    "described": "descriptions",
    "description_in_text": "descriptions",
    "composed": "composing",
    "merit": "composing",
    "merit_behind": "composing",
    "support": "composing",
    "extras_repeated": "text",
    "extras_missing": "text",
    "extras_adjacent": "text",
    "topic_in_text": "topics",
    "topic_shared": "topics",
    "topic_behind": "topics",
}
OF_LIST = dict.fromkeys(("list_size", "fellow_namesakes", "fellow_extensions", "fellow_strangers"), "lists")
FEATURES = OF_NAME | _OF_MENTION | OF_LIST
_FLOOR = -25.0  # for log probabilities
_NEARLY = 0.1  # as likely
_ABSENT = Candidate()


@dataclass(frozen=True, slots=True)
class Features:
    entities: list[int]
    features: np.ndarray  # [entities, FEATURES]
    limited: bool  # to a list that came with the mention


class FeatureExtractor:
    def __init__(self, lexicon: Lexicon) -> None:
        self._matcher = Matcher(lexicon)

    def gather(self, candidate_sets: Sequence[CandidateSet]) -> list[Features]:
        """The evidence for each of a document's mentions."""
        context = Context(candidate_sets, self._matcher.topics)
        found: dict[tuple[int, ...], Features] = {}  # mentions that shared a search share this too
        for candidate_set in candidate_sets:
            if (key := _identity(candidate_set)) not in found:
                found[key] = self._evidence(candidate_set, context)
        return [found[_identity(candidate_set)] for candidate_set in candidate_sets]

    def _evidence(self, candidate_set: CandidateSet, context: Context) -> Features:
        lookup = candidate_set.lookup
        surface = lookup.readings[0].surface
        longer = [context.belief_in_longer(*pair) for pair in lookup.longer.items()]
        entities = [entity for candidates in candidate_set.candidates for entity in candidates]
        if not candidate_set.limited:
            entities += [
                max(beliefs, key=beliefs.__getitem__) for beliefs in (*longer, context.beliefs[surface]) if beliefs
            ]
        entities = list(dict.fromkeys(entities))
        totals = [sum(c.probability for c in candidates.values()) + 1e-300 for candidates in candidate_set.candidates]
        logs = [_log(total) for total in totals]
        judged = []
        # Titles of one stem are a family: the model may be sure of the name, and not of its qualifier.
        masses: dict[tuple[int, str], float] = defaultdict(float)
        leaders: dict[tuple[int, str], float] = defaultdict(lambda: _FLOOR)
        for entity in entities:
            which = _reading_for(entity, candidate_set)
            candidate = candidate_set.candidates[which].get(entity, _ABSENT)
            match = self._matcher.match(lookup.readings[which].surface, entity)
            title_score = _FLOOR if candidate.title_score is None else max(candidate.title_score, _FLOOR)
            judged.append((entity, which, candidate, match, title_score))
            masses[which, match.stem] += candidate.probability
            if match.qualified:
                leaders[which, match.stem] = max(leaders[which, match.stem], title_score)
        rows, composition = [], candidate_set.composition
        best_merit = next((fit.merit for fit in composition.fits.values()), 0.0)
        agreements = context.agreements(candidate_set, {entity: match.topic for entity, _, _, match, _ in judged})
        best_agreement = max(map(sum, agreements), default=0)
        crowds = Counter(match.distance for _, _, _, match, _ in judged) if candidate_set.limited else None
        for (entity, which, candidate, match, title_score), agreement in zip(judged, agreements):
            probability = _log(candidate.probability)
            extras = match.extras
            rows.append(
                (
                    *match.features,
                    math.log1p(-probability),
                    max(probability - logs[which], -12),
                    candidate.probability / totals[which],
                    math.log1p(-min(title_score, 0)),
                    max(title_score - logs[which], -15),
                    math.log1p(candidate.unscored),
                    candidate.title_score is None,
                    min(masses[which, match.stem], 1),
                    max(title_score - leaders[which, match.stem], -8) if match.qualified else 0,
                    which,
                    logs[1 - which] - logs[which] if len(logs) > 1 else 0,
                    context.beliefs[surface].get(entity, 0),
                    context.vote(entity, surface),
                    max((beliefs.get(entity, 0) for beliefs in longer), default=0),
                    bool(longer),
                    context.echo(extras, surface),
                    share_of(extras, lookup.words),
                    math.log1p(context.links(entity, surface)),
                    bool(match.described),
                    len(match.described & lookup.words) / (len(match.described) + 2),
                    *_of_fit(composition.fits.get(entity), best_merit),
                    *_in_passage(match, composition),
                    *agreement,
                    sum(agreement) - best_agreement,
                    *_in_list(match.distance, crowds),
                )
            )
        return Features(
            entities, np.array(rows, np.float32).reshape(len(entities), len(FEATURES)), candidate_set.limited
        )


def _of_fit(fit: Fit | None, best_merit: float) -> tuple[float, ...]:
    if fit is None:
        return 0, 0, 0, 0
    return 1, min(max(fit.merit, 0), 10), max(fit.merit - best_merit, -4) + 4, math.log1p(fit.support)


def _in_passage(match: Match, composition: Composition) -> tuple[float, ...]:
    if not match.key_extras or not composition.counts:
        return 0, 0, 0
    counts = [composition.counts.get(word, 0) for word in match.key_extras]
    adjacent = share_of(match.key_pairs, composition.pairs)
    return sum(map(math.log1p, counts)) / len(counts), min(counts.count(0), 4), adjacent


def _in_list(distance: int, crowds: Counter[int] | None) -> tuple[float, ...]:
    """The more entities a list has that are as far from the mention, the less it says for each."""
    if crowds is None:
        return 0, 0, 0, 0
    return math.log(crowds.total()), *(math.log(crowds[distance]) * (distance == each) for each in range(3))


def _identity(candidate_set: CandidateSet) -> tuple[int, ...]:
    return tuple(map(id, candidate_set.candidates))


def _log(probability: float) -> float:
    return min(max(math.log(probability), _FLOOR), 0) if probability else _FLOOR


def _reading_for(entity: int, candidate_set: CandidateSet) -> int:
    """The one that favours the entity. The generator may see through a typo, but only the mended name matches."""
    if len(candidate_set.candidates) == 1:
        return 0
    written, mended = (candidates.get(entity, _ABSENT) for candidates in candidate_set.candidates)
    named = [entity in reading.named or entity in reading.trained for reading in candidate_set.lookup.readings]
    if named == [False, True] and mended.probability > _NEARLY * written.probability:
        return 1
    return int(_standing(mended) > _standing(written))


def _standing(candidate: Candidate) -> tuple[float, float]:
    return candidate.probability, -math.inf if candidate.title_score is None else candidate.title_score
