"""Several KBs as one, for scoring links that came from any of them."""

from collections.abc import Callable, Sequence

from genel.kb.index import KnowledgeBase
from genel.kb.titles import is_wikipedia_url


class JoinedKbs:
    """An entity's number here also gives its KB's place. A title or an id means the first KB that has it."""

    def __init__(self, kbs: Sequence[KnowledgeBase]) -> None:
        self._kbs = kbs

    def entity(self, reference: str) -> int | None:
        referred = self.referred_to(reference) if is_wikipedia_url(reference) else None
        return self._first(lambda kb: kb.entity(reference)) if referred is None else referred

    def referred_to(self, reference: str) -> int | None:
        """A page's URL passes over a user's own entity that merely has the page's title."""
        is_page = is_wikipedia_url(reference)
        return self._first(lambda kb: kb.entity(reference) if is_page and not kb.own else kb.referred_to(reference))

    def namesakes(self, title: str) -> list[int]:
        return next(filter(None, (kb.namesakes(title) for kb in self._kbs)), [])

    def title(self, entity: int) -> str:
        return self._ask(KnowledgeBase.title, entity)

    def description(self, entity: int) -> str:
        return self._ask(KnowledgeBase.description, entity)

    def is_wikipedia(self, entity: int) -> bool:
        return self._ask(KnowledgeBase.is_wikipedia, entity)

    def _first(self, find: Callable[[KnowledgeBase], int | None]) -> int | None:
        found = enumerate(map(find, self._kbs))
        return next((entity * len(self._kbs) + place for place, entity in found if entity is not None), None)

    def _ask[T](self, question: Callable[[KnowledgeBase, int], T], entity: int) -> T:
        own, place = divmod(entity, len(self._kbs))
        return question(self._kbs[place], own)


type Kb = KnowledgeBase | JoinedKbs
