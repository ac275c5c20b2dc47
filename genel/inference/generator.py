"""Runs documents through lookup, windows and search, in batches, to the candidates of each mention."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from genel.candidates.composing import compose_titles
from genel.candidates.lookup import Lexicon
from genel.candidates.sets import CandidateSet, Plan, Planner, empty_sets
from genel.documents import Document
from genel.model.saved import Generator
from genel.model.windows import Window, cut_windows, encode_prompts
from genel.runtime.batches import BATCH_TOKENS, QUERY_COST
from genel.runtime.device import map_batches
from genel.search.beam import search
from genel.search.branches import DeviceTrie
from genel.search.requests import Hypotheses, Settings

_MAX_QUERIES = 256  # of a window, beyond which it is encoded again
_HEADROOM = 1.25  # of a batch over a chunk, whose cost is only an estimate; more takes memory and saves no time


@dataclass(frozen=True)
class _Task:
    window: Window
    asked: list[tuple[CandidateSet, Plan]]  # for each query

    def cost(self) -> int:
        return len(self.window.tokens) + sum(QUERY_COST + len(plan.entities) // 4 for _, plan in self.asked)


class CandidateGenerator:
    def __init__(self, generator: Generator, lexicon: Lexicon, settings: Settings) -> None:
        self.generator, self.lexicon, self.settings = generator, lexicon, settings
        kb, device = lexicon.kb, generator.bart.device
        self.trie = DeviceTrie(kb.trie, kb.hidden_nodes, device)
        self.planner = Planner(kb)
        self.chunk_tokens = BATCH_TOKENS[device.type]
        self.batch_tokens = int(_HEADROOM * self.chunk_tokens * min(Settings.beams / settings.beams, 1))

    def find_candidates(self, chunk: Sequence[Document]) -> list[list[CandidateSet]]:
        """A set for each mention of each document."""
        candidate_sets = list(map(self._open, chunk))
        tasks = (task for pair in zip(chunk, candidate_sets) for task in self._tasks(*pair))
        searched = map_batches(self._search, tasks, _Task.cost, self.batch_tokens, self.generator.bart.device)
        pooled = {}  # by identity, since repeated mentions can share their hypotheses
        for (candidate_set, plan), hypotheses in list(searched):
            if id(hypotheses) not in pooled:
                pooled[id(hypotheses)] = self.planner.pool(plan, hypotheses)
            candidate_set.by_reading.append(pooled[id(hypotheses)])
        return candidate_sets

    def _open(self, document: Document) -> list[CandidateSet]:
        compositions = compose_titles(document, self.lexicon.kb)
        pairs = zip(document.mentions, empty_sets(document, self.lexicon))
        return [
            replace(candidate_set, composition=compositions[document.surface(mention)])
            for mention, candidate_set in pairs
        ]

    def _tasks(self, document: Document, candidate_sets: list[CandidateSet]) -> Iterator[_Task]:
        """The document's windows, with a query for each reading of each mention."""
        vocabulary = self.generator.vocabulary
        plans: dict[tuple[object, ...], list[Plan]] = {}
        for window in cut_windows(document, vocabulary, self.generator.window):
            for first in range(0, len(window.queries), _MAX_QUERIES):
                queries, asked = [], []
                for query in window.queries[first : first + _MAX_QUERIES]:
                    candidate_set, limit = candidate_sets[query.mention], document.mentions[query.mention].candidates
                    written, *corrected = readings = candidate_set.lookup.readings
                    if (key := (written.surface, None if limit is None else tuple(limit))) not in plans:
                        plans[key] = [self.planner.plan(reading, candidate_set, limit) for reading in readings]
                    queries.append(query)
                    for reading in corrected:
                        queries.append(replace(query, prompt=encode_prompts([reading.surface], vocabulary)[0]))
                    asked += [(candidate_set, plan) for plan in plans[key]]
                yield _Task(replace(window, queries=queries), asked)

    def _search(self, tasks: Sequence[_Task]) -> list[tuple[tuple[CandidateSet, Plan], Hypotheses]]:
        tasks = sorted(tasks, key=lambda task: len(task.window.tokens))
        windows, asked = [task.window for task in tasks], [pair for task in tasks for pair in task.asked]
        requests, eos = [plan.request for _, plan in asked], self.generator.vocabulary.eos
        return list(zip(asked, search(self.generator.bart, self.trie, eos, windows, requests, self.settings)))
