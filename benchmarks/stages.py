"""Where the time goes, and how much arithmetic is done, in one thread."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import torch
import typer

from genel import Document, Link, Linker
from genel.candidates.lookup import Lexicon
from genel.candidates.sets import Planner
from genel.documents import LinkedDocument
from genel.formats import read_documents, write_links
from genel.inference import generator
from genel.model.bart import Bart
from genel.runtime.memory import reuse_memory

_STAGES = {
    "lookup": [(Lexicon, "look_up"), (generator, "compose_titles"), (Planner, "plan")],
    "windows": [(generator, "cut_windows")],
    "encoder": [(Bart, "encode")],
    "decoder": [(Bart, "decode")],
    "output layer": [(Bart, "logits")],
    "ranking": [(Planner, "pool"), (Linker, "decide")],
}
_NETWORK = ("encoder", "decoder", "output layer")


def main(test: Path, kb: Path = Path("kb")) -> None:
    """Milliseconds of one core for each mention of TEST, from reading it to writing JSON Lines, with cold caches."""
    torch.set_num_threads(1)
    reuse_memory()
    linker, start = Linker.load(kb=kb, device="cpu"), time.process_time()
    documents = list(read_documents(test))
    with TemporaryDirectory() as folder:
        reading = time.process_time() - start
        seconds, _, links = _run(linker, documents, time.process_time)
        start = time.process_time()
        write_links(map(LinkedDocument, documents, links), Path(folder) / "links.jsonl")
        seconds = {"reading": reading, **seconds, "writing": time.process_time() - start}
    seconds["all outside the network"] = sum(value for stage, value in seconds.items() if stage not in _NETWORK)
    for stage, value in seconds.items():
        print(f"| {stage} | {1e3 * value / sum(map(len, links)):.3f} |")


def profile(linker: Linker, documents: Sequence[Document]) -> tuple[dict[str, float], float]:
    """Each stage's share of the time, and the operations of the linear layers for each mention."""
    seconds, operations, links = _run(linker, documents, time.perf_counter)
    return {stage: value / sum(seconds.values()) for stage, value in seconds.items()}, operations / sum(map(len, links))


def _run(
    linker: Linker, documents: Sequence[Document], clock: Callable[[], float]
) -> tuple[dict[str, float], int, list[list[Link]]]:
    seconds: dict[str, float] = Counter()
    operations = 0
    bart = linker.candidate_source.generator.bart

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            start = clock()
            result = function(*arguments)
            if bart.device.type == "cuda":
                torch.cuda.synchronize()
            seconds[stage] += clock() - start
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
        start = clock()
        links = [own for chunk in linker.chunks(documents) for done in linker.link_chunks([chunk]) for own in done]
        total = clock() - start
    seconds["trie and the rest"] = total - sum(seconds.values())
    return seconds, operations, links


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


if __name__ == "__main__":
    typer.run(main)
