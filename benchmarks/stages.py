"""Where the time goes, and how much arithmetic is done, in one thread."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import torch

from genel import Document, Linker
from genel.candidates.lookup import Lexicon
from genel.candidates.sets import Planner
from genel.inference import generator
from genel.model.bart import Bart

_STAGES = {
    "lookup": [(Lexicon, "look_up"), (generator, "compose_titles"), (Planner, "plan")],
    "windows": [(generator, "cut_windows")],
    "encoder": [(Bart, "encode")],
    "decoder": [(Bart, "decode")],
    "output layer": [(Bart, "logits")],
    "ranking": [(Planner, "pool"), (Linker, "decide")],
}


def profile(linker: Linker, documents: Sequence[Document]) -> tuple[dict[str, float], float]:
    """Each stage's share of the time, and the operations of the linear layers for each mention."""
    seconds: dict[str, float] = Counter()
    operations = 0
    bart = linker.candidate_source.generator.bart

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments)
            if bart.device.type == "cuda":
                torch.cuda.synchronize()
            seconds[stage] += time.perf_counter() - start
            return result

        return run

    def count(layer: Any, inputs: tuple[torch.Tensor, ...]) -> None:
        nonlocal operations
        operations += 2 * inputs[0].numel() * layer.out_features

    with ExitStack() as stack:
        for stage, places in _STAGES.items():
            for owner, name in places:
                stack.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        for layer in bart.modules():
            if hasattr(layer, "out_features"):
                stack.enter_context(layer.register_forward_pre_hook(count))
        start = time.perf_counter()
        for chunk in linker.chunks(documents):
            list(linker.link_chunks([chunk]))
        total = time.perf_counter() - start
    seconds["trie and the rest"] = total - sum(seconds.values())
    mentions = sum(len(document.mentions) for document in documents)
    return {stage: value / total for stage, value in seconds.items()}, operations / mentions


@torch.inference_mode()
def product_rate(linker: Linker) -> float:
    """Operations a second of one of the model's own layers on a large batch: the most that it could reach."""
    bart = linker.candidate_source.generator.bart
    layer, rows = bart.encoder.layers[0].up, 2048 if bart.device.type == "cpu" else 65536
    states = bart.embedding.weight.new_empty(rows, bart.shape.width).normal_()
    times = []
    for _ in range(30):
        start = time.perf_counter()
        layer(states)[0, 0].item()
        times.append(time.perf_counter() - start)
    return 2 * states.numel() * layer.out_features / min(times)
