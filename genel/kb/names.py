"""Every name in an index, as tokens and folded, with the entities that it stands for."""

from collections.abc import Iterable
from enum import IntFlag

import numpy as np

from genel.kb.changes import Changes
from genel.kb.tables import Tables
from genel.kb.trie import Trie
from genel.kb.vocabulary import tokens_of

WORD_MARK = " "  # starts the form of a word of a name, which no whole name's form does


class Kind(IntFlag):
    """How a name stands for an entity. One name can be of several kinds."""

    TITLE = 1
    REDIRECT = 2
    LABEL = 4
    ALIAS = 8
    # Among the forms only:
    BASE = 16  # the title up to a comma
    FIRST_WORD = 32
    LAST_WORD = 64


class NameIndex:
    """The part of a `KnowledgeBase` that leads from a name to entities."""

    def __init__(self, tables: Tables, changes: Changes) -> None:
        self.changes, self.hidden = changes, frozenset(changes.removed)
        self.names = tables.marisa("names")  # as token ids
        self._name_key = tables.array("name_key")
        self._title_name = tables.array("title_name")
        self.name_entities, self.name_kinds = tables.rows("name", "name_entity"), tables.array("name_kind")
        self.forms = tables.marisa("forms")  # folded
        self._form_entities, self._form_kinds = tables.rows("form", "form_entity"), tables.array("form_kind")
        first_child, token, first_name = map(tables.array, ("first_child", "token", "first_name"))
        self.trie = Trie(first_child, token, first_name, len(self.names))
        # The nodes of the trie that lead to hidden entities alone.
        self.hidden_nodes = tables.array("hidden_nodes") if self.hidden else np.empty(0, np.int64)

    def title_name(self, entity: int) -> int:
        """The number of the name that is the entity's title. An added one's is not in the trie, and is negative."""
        return self._title_name.item(entity) if entity < len(self._title_name) else -entity

    def name_tokens(self, name: int) -> list[int]:
        if name < 0:
            return self.changes.of_entity[-name].tokens
        return tokens_of(self.names.restore_key(self._name_key.item(name)))

    def entities_of_name(self, name: int) -> dict[int, int]:
        """Each entity that the trie's name stands for, with the name's `Kind`."""
        if name < 0:
            return {-name: int(Kind.TITLE)}
        span = self.name_entities.span(name)
        return self._visible(zip(self.name_entities.values[span].tolist(), self.name_kinds[span].tolist()))

    def entities_of_form(self, form: str) -> dict[int, int]:
        """Each entity that has a name which folds to `form`, with the `Kind` of those names. Added ones come first."""
        built = {}
        if (key := self.forms.get(form)) is not None:
            span = self._form_entities.span(key)
            built = self._visible(zip(self._form_entities.values[span].tolist(), self._form_kinds[span].tolist()))
        if added := self.changes.forms.get(form):
            return self._visible((entity, kind | built.pop(entity, 0)) for entity, kind in added.items()) | built
        return built

    def entities_with_word(self, form: str) -> dict[int, int]:
        """The best-known few whose title starts, and the best-known few whose title ends, with this word."""
        return self.entities_of_form(WORD_MARK + form)

    def nodes_only_of(self, entities: Iterable[int]) -> np.ndarray:
        visible = ~np.isin(self.name_entities.values, list(entities))
        return self.trie.nodes_only_of(np.flatnonzero(~np.logical_or.reduceat(visible, self.name_entities.start[:-1])))

    def _visible(self, pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
        return {entity: kind for entity, kind in pairs if entity not in self.hidden} if self.hidden else dict(pairs)
