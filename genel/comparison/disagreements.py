"""The mentions on which the systems' best answers differ."""

import csv
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from genel.comparison.gold import Gold
from genel.comparison.metrics import ScoredRun, difference
from genel.evaluation.scores import Meaning
from genel.formats.cells import as_text
from genel.kb.index import KnowledgeBase
from genel.kb.titles import NOT_FOUND
from genel.storage.files import replacing

_SHOWN, _CONTEXT, _ALTERNATIVES = 300, 120, 3  # mentions, characters on each side, and titles


class Disagreements:
    def __init__(self, systems: Sequence[ScoredRun], gold: Gold, kb: KnowledgeBase) -> None:
        self._systems, self._gold, self._kb = systems, gold, kb
        self._bests = list(zip(*(system.best for system in systems)))  # [mentions, systems]
        self._differing = [number for number, bests in enumerate(self._bests) if len(set(bests)) > 1]

    def summary(self) -> dict[str, Any]:
        """With the first of each distinct disagreement, spread evenly over the documents if there are too many."""
        gold, distinct = self._gold, dict[object, int]()
        for number in self._differing:
            surface = gold.documents[number].surface(gold.mentions[number])
            distinct.setdefault((surface, gold.entities[number], self._bests[number]), number)
        firsts = list(distinct.values())
        sample = np.linspace(0, len(firsts) - 1, min(len(firsts), _SHOWN)).round().astype(int)
        shown = [self._describe(firsts[place]) for place in sample]
        return {"mentions": len(self._differing), "distinct": len(firsts), "shown": shown}

    def pairs(self) -> list[dict[str, Any]]:
        """For each two systems, the first's accuracy less the second's, and on how many mentions they differ."""
        return [
            {
                "systems": [first.run.name, second.run.name],
                "disagreements": sum(one != other for one, other in zip(first.best, second.best)),
                **difference(first, second, self._gold),
            }
            for first, second in combinations(self._systems, 2)
        ]

    def write(self, path: Path) -> None:
        """Every one, as CSV."""
        with replacing(path) as file:
            writer, names = csv.writer(file), [system.run.name for system in self._systems]
            writer.writerow(map(as_text, ("document", "start", "end", "mention", "context", "gold", *names)))
            for number in self._differing:
                each, mention = self._describe(number), self._gold.mentions[number]
                context = " ".join("{before}[[{mention}]]{after}".format_map(each).split())
                cells = each["document"], mention.start, mention.end, each["mention"], context, each["gold"]
                writer.writerow(as_text(str(cell)) for cell in (*cells, *map(self._title, self._bests[number])))

    def _describe(self, number: int) -> dict[str, Any]:
        document, mention, bests = self._gold.documents[number], self._gold.mentions[number], self._bests[number]
        answers = {
            system.run.name: {
                "right": bool(system.rank[number] == 0),
                "group": bests.index(best),  # the same for systems that agree
                "alternatives": [{"title": t, "score": s} for t, s in system.answers[number].ranked[:_ALTERNATIVES]],
            }
            for system, best in zip(self._systems, bests)
        }
        return {
            "document": document.id,
            "before": document.text[max(mention.start - _CONTEXT, 0) : mention.start],
            "mention": document.text[mention.start : mention.end],
            "after": document.text[mention.end : mention.end + _CONTEXT],
            "gold": self._title(self._gold.entities[number]),
            "answers": answers,
        }

    def _title(self, entity: Meaning) -> str:
        return self._kb.title(entity) if isinstance(entity, int) else entity or NOT_FOUND
