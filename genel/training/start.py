"""The weights that a run starts from, in place of the bare backbone's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from genel.assets import TAGGERS
from genel.errors import GenelError
from genel.model.saved import SavedModel
from genel.storage.checksums import checksum
from genel.tagging.network import TaggingNetwork
from genel.training.loop import CHECKPOINT, Trainer


@dataclass(frozen=True)
class Start:
    source: str | Path
    weights: dict[str, Tensor]
    sha256: str

    def load_into(self, trainer: Trainer) -> None:
        theirs, ours = ({name: t.shape for name, t in each.items()} for each in (self.weights, trainer.parameters))
        if theirs != ours:
            raise GenelError(
                f"{self.source}: has other layers than the recipe; "
                "give both the same backbone, lora_rank, condense_after and without_cross_attention"
            )
        trainer.load(self.weights)


def read_start(source: str | Path) -> Start:
    """`source` is a linker, or one stage's checkpoint."""
    if CHECKPOINT.holds(folder := Path(source)):
        path = CHECKPOINT.open(folder)[1] / "latest.safetensors"
        return Start(source, load_file(path), checksum(path))
    saved = SavedModel(source)
    return Start(source, saved.weights(), saved.manifest["weights_sha256"])


def read_tagger(source: str | Path, types: Sequence[str], network: TaggingNetwork) -> Start:
    """What `network` has for concepts stays as it is, unless the tagger has that too."""
    saved = SavedModel(TAGGERS.get(str(source), source), "tag")
    if (own := saved.read("types")) != list(types):
        raise GenelError(f"{source}: has the types {', '.join(own)}, and the data has {', '.join(types)}")
    head = network.task.state_dict()
    for name, values in saved.read("head").items():
        if name in head:
            rows = torch.tensor(values)[: len(head[name])]
            head[name] = torch.cat([rows, head[name][len(rows) :]]) if rows.shape[1:] == head[name].shape[1:] else rows
    parts = {"body": saved.weights(), "task": head}
    weights = {f"{part}.{name}": tensor for part, tensors in parts.items() for name, tensor in tensors.items()}
    return Start(source, weights, saved.manifest["weights_sha256"])
