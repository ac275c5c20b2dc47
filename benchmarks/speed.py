"""The whole `predict` process beside transformers' `generate`, in one run, on the device that genel chooses."""

from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import torch
import typer

from benchmarks.generate import RECIPES, Peer
from benchmarks.processes import run_genel
from benchmarks.stages import product_rate, profile
from genel import Linker
from genel.formats import read_documents
from genel.kb.vocabulary import DEFAULT_BACKBONE
from genel.model.precision import fast_bfloat16


def main(test: Path, kb: Path = Path("kb"), precision: str = "auto") -> None:
    """Time the default model on TEST."""
    documents = list(read_documents(test))
    mentions = [(document, mention) for document in documents for mention in document.mentions]
    linker = Linker.load(kb=kb, precision=precision)  # which also fills the cache of merged weights
    device = linker.candidate_source.generator.bart.device
    with TemporaryDirectory() as folder:
        cost = run_genel("predict", test, "--kb", kb, "--precision", precision, "--out", Path(folder) / "out.csv")
    ours = cost.seconds / len(mentions)
    print(
        f"predict on {device}: {len(mentions):,} mentions in {cost}; {ours * 1e3:.2f} ms each, {1 / ours:.0f} a second"
    )

    shares, operations = profile(linker, documents[::5])
    print("by stage:", ", ".join(f"{stage} {share:.0%}" for stage, share in shares.items()))
    rate = product_rate(linker)
    print(
        f"{operations / 1e9:.2f} G operations a mention: {operations / ours / rate:.0%} of {rate / 1e9:.0f} G a second"
    )

    dtype = torch.bfloat16 if fast_bfloat16(device) else torch.float32
    peer = Peer(DEFAULT_BACKBONE, linker.kb.trie, device, dtype)
    batches = (1, 4, 16) if device.type == "cpu" else (16, 64, 256)
    sample = Random(0).sample(mentions, min(2 * batches[-1], len(mentions)))
    for name, recipe in RECIPES.items():
        theirs, batch = min((peer.seconds_per_mention(sample, recipe, batch), batch) for batch in batches)
        print(
            f"generate, {name}, {dtype}, batches of {batch}: {theirs * 1e3:.0f} ms each; genel is {theirs / ours:.0f}x"
        )


if __name__ == "__main__":
    typer.run(main)
