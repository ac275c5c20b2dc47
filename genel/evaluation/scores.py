"""The competition's precision, recall and F1."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from genel.documents import Mention
from genel.errors import GenelError
from genel.evaluation.answers import Pair
from genel.evaluation.kbs import Kb
from genel.evaluation.rates import Rates
from genel.formats.predictions import Answer
from genel.kb.titles import spellings, wikidata_id

Meaning = int | str | None  # an entity of the KB, the title of one outside it, or NOT_FOUND


@dataclass(frozen=True)
class Scores(Rates):
    gold_outside_kb: int
    gold_not_found: int  # mentions that are labelled as having no entity
    gold_not_found_linked: int


def meaning(title: str | None, kb: Kb, entity_id: str | None = None) -> Meaning:
    """The entity, by its id or else through the redirects. A title outside the KB matches its own spelling."""
    if title is None:
        return None
    if entity_id and (entity := kb.referred_to(entity_id)) is not None:
        return entity
    entity = kb.entity(title)
    return (wikidata_id(title) or spellings(title)[-1]) if entity is None else entity


def gold_meaning(gold: Mention, kb: Kb) -> Meaning:
    """A title that several of a user's own entities share labels none of them."""
    entity = meaning(gold.title, kb, gold.entity_id)
    if isinstance(entity, int) and not kb.is_wikipedia(entity) and len(kb.namesakes(kb.title(entity))) > 1:
        referred = [kb.referred_to(each) for each in (gold.entity_id, gold.title) if each]
        if entity not in referred:
            raise GenelError(f'several entities have the title {gold.title!r}; label the mention with an "entity_id"')
    return entity


def meanings(pair: Pair, kb: Kb) -> tuple[Meaning, Meaning]:
    """Of the gold label and of the answer."""
    return gold_meaning(pair.gold, kb), meaning(pair.answer.title, kb, next(iter(pair.answer.ids), None))


def ranked_meanings(answer: Answer, kb: Kb) -> list[Meaning]:
    return [meaning(title, kb, id) for (title, _), id in zip_longest(answer.ranked, answer.ids)]


def score(pairs: Sequence[Pair], kb: Kb) -> Scores:
    """Of given mentions, only those with a gold entity count. Of found ones, every link does."""
    scored = [meanings(pair, kb) for pair in pairs if pair.gold.title or pair.found]
    golds, answers = ([each[side] for each in scored if each[side] is not None] for side in (0, 1))
    check_comparable(golds, answers)
    rates = Rates.of(len(golds), len(answers), sum(gold is not None and gold == answer for gold, answer in scored))
    nils = [pair.answer.title is not None for pair in pairs if pair.gold.nil]
    return Scores(
        **vars(rates),
        gold_outside_kb=sum(isinstance(gold, str) for gold in golds),
        gold_not_found=len(nils),
        gold_not_found_linked=sum(nils),
    )


def check_comparable(*sides: Iterable[Meaning]) -> None:
    """Ids on one side and titles on the other would score 0 with a KB that cannot tell them for the same."""
    kinds = [{bool(wikidata_id(str(each))) for each in side if each is not None} for side in sides]
    if {True} in kinds and {False} in kinds:
        raise GenelError(
            "one file names entities by Wikidata's ids, and the KB has none of them; "
            "pass a --kb from `genel build-kb wikipedia`"
        )
