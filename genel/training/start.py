"""The weights that a run starts from, in place of the bare backbone's."""

from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

from genel.assets import linker_source
from genel.errors import GenelError
from genel.model.saved import SavedModel
from genel.storage.checksums import checksum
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
                "give both the same backbone, lora_rank and without_cross_attention"
            )
        trainer.load(self.weights)


def read_start(source: str | Path) -> Start:
    """`source` is a linker, or one stage's checkpoint."""
    if CHECKPOINT.holds(folder := Path(linker_source(source))):
        path = CHECKPOINT.open(folder)[1] / "latest.safetensors"
        return Start(source, load_file(path), checksum(path))
    saved = SavedModel(linker_source(source))
    return Start(source, saved.weights(), saved.manifest["weights_sha256"])
