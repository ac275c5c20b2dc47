"""Beam search under the trie, for all the queries of a batch of windows at once.

The host waits for the device twice a step: to keep the few branches that are near the best, and to learn the sizes of
the next step. Elsewhere tensors are masked, not filtered.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from genel.errors import GenelError
from genel.model.bart import Bart
from genel.model.windows import Window
from genel.search.branches import ROOT, Branches, DeviceTrie
from genel.search.repeats import find_leaders
from genel.search.requests import Hypotheses, Request, Settings
from genel.search.tree import Frontier, Tree

_MAX_STEPS = 512  # tokens in a name
_NO_KEY = 2**62


@dataclass(frozen=True)
class _Beams:
    """Live prefixes, in the order of their queries."""

    query: Tensor  # [beams]
    node: Tensor  # [beams]; a dead end for one that only forced candidates follow
    score: Tensor  # [beams]
    frontier: Frontier  # their last tokens, which the decoder has yet to see
    children: int  # of their nodes


@dataclass(frozen=True)
class _Steps:
    """Beams extended by a token. Every tensor is [steps]; a score of minus infinity marks one that is ruled out."""

    query: Tensor
    beam: Tensor
    token: Tensor
    node: Tensor
    score: Tensor


class _Forced:
    """Every tensor but `tokens` is [forced candidates]."""

    def __init__(self, requests: Sequence[Request], model: Bart) -> None:
        forced = [title for request in requests for title in request.forced]
        lengths = np.array([len(title.tokens) for title in forced], np.int64)
        self.query = model.tensor(np.repeat(np.arange(len(requests)), [len(request.forced) for request in requests]))
        self.tokens = model.tensor([token for title in forced for token in title.tokens] + [0])
        self.end = model.tensor(lengths.cumsum())
        self.next = self.end - model.tensor(lengths)  # in `tokens`
        self.slack = torch.tensor([title.slack for title in forced], device=model.device)
        self.score = torch.zeros_like(self.slack)
        self.live = torch.ones_like(self.slack, dtype=torch.bool)
        self.beam = self.query

    def advance(self, base: Tensor, logits: Tensor, dead_end: int) -> _Steps:
        token = self.tokens[self.next]
        score = (base[self.beam] + logits[self.beam, token]).where(self.live, -torch.inf)
        self.score = score.where(self.live, self.score)
        self.next += self.live
        return _Steps(self.query, self.beam, token, torch.full_like(token, dead_end), score)


@torch.inference_mode()
def search(
    model: Bart, trie: DeviceTrie, eos: int, windows: Sequence[Window], requests: Sequence[Request], settings: Settings
) -> list[Hypotheses]:
    """The hypotheses of each query of each window, in order. `requests` has one for each query."""
    memory = model.encode(windows)
    leaders = find_leaders(windows, requests, memory.span_embeddings, settings.likeness)
    searched = sorted(set(leaders))
    leading = iter([leader == place for place, leader in enumerate(leaders)])
    windows = [replace(window, queries=[query for query in window.queries if next(leading)]) for window in windows]
    tree = Tree(model, replace(memory, span_embeddings=memory.span_embeddings[model.tensor(searched)]))
    results = _Search(tree, trie, eos, windows, [requests[place] for place in searched], settings).run()
    return list(map(dict(zip(searched, results)).__getitem__, leaders))


class _Search:
    def __init__(
        self,
        tree: Tree,
        trie: DeviceTrie,
        eos: int,
        windows: Sequence[Window],
        requests: Sequence[Request],
        settings: Settings,
    ) -> None:
        model = self.model = tree.model
        self.tree, self.trie, self.eos, self.windows, self.settings = tree, trie, eos, windows, settings
        self.forced = _Forced(requests, model)
        prompts = [query.prompt[:-1] for window in windows for query in window.queries]
        window_of = [number for number, window in enumerate(windows) for _ in window.queries]
        self.window_of = model.tensor(window_of)
        self.steps = min(_MAX_STEPS, model.shape.positions - max(map(len, prompts)))
        self.best_finished = torch.full((len(prompts),), -torch.inf, device=model.device)
        self.finished: list[tuple[Tensor, Tensor, Tensor]] = []  # query, node and score
        frontier = Frontier(
            model.tensor([query.prompt[-1] for window in windows for query in window.queries]),
            self.tree.prefill(prompts, window_of),
            [len(window.queries) for window in windows],
            sum(map(len, prompts)),
        )
        nodes = model.tensor([ROOT if request.free else trie.dead_end for request in requests])
        query = torch.arange(len(prompts), device=model.device)
        self.beams = _Beams(query, nodes, torch.zeros_like(self.best_finished), frontier, 0)

    def run(self) -> list[Hypotheses]:
        sound = torch.ones((), dtype=torch.bool, device=self.model.device)
        for step in range(self.steps):
            beams = self.beams
            states, paths = self.tree.extend(beams.frontier, self.tree.memory.span_embeddings[beams.query])
            logits, normalisers = self.model.logits(states)
            sound &= normalisers.isfinite().all()
            base = beams.score - normalisers  # plus a logit, a step's score
            if step:
                branches = self.trie.branches(beams.node, beams.children, logits)
            else:
                branches = self.trie.first_branches(beams.node, self.settings.beams, logits)
            forced = self.forced.advance(base, logits, self.trie.dead_end)
            free, floor = self._near_the_best(branches, base, forced)
            self._finish(free, forced)
            self.forced.live = self._open(forced) & (forced.score >= floor[forced.query] - self.forced.slack)
            self.beams = self._merge(free, self._best_of_each(free), forced, paths)
            if not len(self.beams.query):
                break
        if not sound:
            raise GenelError("the model's arithmetic overflowed; use the precision bfloat16 or float32")
        return self._results()

    def _near_the_best(self, branches: Branches, base: Tensor, forced: _Steps) -> tuple[_Steps, Tensor]:
        """Scores only fall, so what lies a margin below its query's best now is unlikely to end above it."""
        beam, node = branches.beam, branches.node
        query, score = self.beams.query.index_select(0, beam), base.index_select(0, beam) + branches.logit
        best = self.best_finished.scatter_reduce(0, query, score, "amax")
        floor = best.scatter_reduce_(0, forced.query, forced.score, "amax") - self.settings.margin
        near = (score >= floor.index_select(0, query)).nonzero()[:, 0]
        beam, node, query, score = (each.index_select(0, near) for each in (beam, node, query, score))
        return _Steps(query, beam, self.trie.tokens(node), node, score), floor

    def _finish(self, free: _Steps, forced: _Steps) -> None:
        for steps in (forced, free):
            ended = steps.score.where(steps.token == self.eos, -torch.inf)
            self.best_finished.scatter_reduce_(0, steps.query, ended, "amax")
        self.finished.append((free.query, free.node, ended))

    def _open(self, steps: _Steps) -> Tensor:
        return (steps.token != self.eos) & (steps.score > -torch.inf)

    def _best_of_each(self, steps: _Steps) -> Tensor:
        """Whether each step is among its query's best open ones, as many as there are beams."""
        is_open = self._open(steps)
        by_score = steps.score.where(is_open, -torch.inf).argsort(descending=True, stable=True)
        query, order = steps.query[by_score].sort(stable=True)
        rank = torch.arange(len(query), device=query.device) - torch.searchsorted(query, query)
        return is_open & torch.empty_like(is_open).index_copy_(0, by_score[order], rank < self.settings.beams)

    def _merge(self, free: _Steps, kept: Tensor, forced: _Steps, paths: Tensor) -> _Beams:
        """The next beams: one for each prefix, however many forced and free steps share it."""
        steps = _Steps(*map(torch.cat, zip(vars(free).values(), vars(forced).values())))
        keys = (steps.beam * self.model.shape.vocabulary + steps.token).where(
            torch.cat([kept, self.forced.live]), _NO_KEY
        )
        keys, order = keys.sort(stable=True)  # a free step, which knows its node, comes first among equals
        leads = (keys != torch.cat([keys[:1] - 1, keys[:-1]])) & (keys != _NO_KEY)
        numbers = torch.empty_like(order).index_copy_(0, order, leads.cumsum(0) - 1)
        self.forced.beam = numbers[len(kept) :] * self.forced.live

        per_window = order.new_zeros(len(self.windows)).index_add_(0, self.window_of[steps.query[order]], leads.long())
        sizes = torch.stack([self.trie.count_children(steps.node[order]), (paths >= 0).sum(1)[steps.beam[order]]])
        children, ancestors, *counts = torch.cat([(sizes * leads).sum(1), per_window]).tolist()

        chosen = order[leads.nonzero_static(size=sum(counts))[:, 0]]
        frontier = Frontier(steps.token[chosen], paths[steps.beam[chosen]], counts, ancestors)
        return _Beams(steps.query[chosen], steps.node[chosen], steps.score[chosen], frontier, children)

    def _results(self) -> list[Hypotheses]:
        results = [Hypotheses() for _ in range(len(self.window_of))]
        query, node, score = map(torch.cat, zip(*self.finished))
        real = (score > -torch.inf).nonzero()[:, 0]
        names = self.trie.first_name[node[real]]
        for number, name, value in zip(query[real].tolist(), names.tolist(), score[real].tolist()):
            results[number].names[name] = value
        forced = self.forced
        for number, value, left in zip(
            forced.query.tolist(), forced.score.tolist(), (forced.end - forced.next).tolist()
        ):
            results[number].forced.append((value, left))
        return results
