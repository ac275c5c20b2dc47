"""What every training run sets up: the accelerator, the lock on the model's folder, and the run's identity."""

import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from torch import Tensor, nn

from genel.errors import GenelError
from genel.model.backbone import LINEAR_LAYERS
from genel.model.bart import Encoder
from genel.model.precision import choose_device, fast_bfloat16
from genel.model.saved import save_model
from genel.model.store import MODEL
from genel.runtime.progress import console
from genel.storage.checksums import checksum, digest
from genel.training.loop import Batches, Trainer
from genel.training.recipe import Recipe


@dataclass(frozen=True)
class Run:
    trainer: Trainer
    manifest: dict[str, Any]
    out: Path
    identity: str  # of the inputs
    _checkpoints: list[Path] = field(default_factory=list)

    @property
    def leads(self) -> bool:
        """Whether this is the process that reports and saves."""
        return bool(self.trainer.accelerator.is_main_process)

    def fit(self, stage: str, examples: Batches, held_out: Batches | None = None, share: float = 1.0) -> None:
        """`share` is of the recipe's learning rate."""
        rate = share * self.trainer.recipe.learning_rate
        self._checkpoints.append(checkpoint := self.out / f"checkpoint-{stage}")
        self.trainer.fit(examples, held_out, rate, checkpoint, self.identity)

    def save(
        self,
        write_more: Callable[[Path], None] | None = None,
        trained: dict[str, Tensor] | None = None,
        **tables: object,
    ) -> None:
        """A task's own layers are stored exactly, apart from the weights that go over the backbone."""
        weights: dict[str, Tensor] = {}
        head = {}
        for name, tensor in (trained or self.trainer.weights()).items():
            if name.startswith("task."):
                head[name.removeprefix("task.")] = tensor.tolist()
            else:
                weights[name.removeprefix("body.")] = tensor
        save_model(self.out, self.manifest, weights, write_more, **tables, **({"head": head} if head else {}))
        for checkpoint in self._checkpoints:
            shutil.rmtree(checkpoint, ignore_errors=True)
        console.print(f"Wrote the model to {self.out}")


@contextmanager
def start_run(
    recipe: Recipe,
    network: nn.Module,
    tokenizer: str,
    data: Path,
    out: Path,
    inputs: object,
    adapted: Collection[str] = LINEAR_LAYERS,
    **facts: object,
) -> Iterator[Run]:
    """`inputs` is whatever else a checkpoint depends on, and `facts` are about the data."""
    for most in (module.shape.positions for module in network.modules() if isinstance(module, Encoder)):
        if recipe.window > most:
            raise GenelError(f"window: {recipe.backbone} takes at most {most} tokens, not {recipe.window}")
    for key in ("backbone", "reranker"):  # so that the model finds a folder from any working folder
        if (name := getattr(recipe, key)) and Path(name).is_dir():
            recipe = recipe.model_copy(update={key: str(Path(name).resolve())})
    accelerator = _accelerator(recipe, out)
    manifest = {
        "recipe": recipe.stored(),
        "tokenizer": tokenizer,
        "data": {"name": data.name, "sha256": checksum(data), **facts},
    }
    identity = digest(manifest | {"recipe": recipe.identity()}, inputs, accelerator.num_processes)
    with ExitStack() as stack:
        if accelerator.is_main_process:
            stack.enter_context(MODEL.locked(out))
        accelerator.init_trackers("genel", {key: str(value) for key, value in recipe})
        for tracker in accelerator.trackers:  # `end_training` would also tear down the process group, which can hang
            stack.callback(tracker.finish)
        yield Run(Trainer(network, recipe, accelerator, adapted), manifest, out, identity)


def _accelerator(recipe: Recipe, out: Path) -> Accelerator:
    device, precision = choose_device("auto"), str(recipe.mixed_precision)
    if precision == "auto":
        precision = "bf16" if fast_bfloat16(device) else "fp16" if device.type == "cuda" else "no"
    try:
        accelerator = Accelerator(
            mixed_precision=precision,
            cpu=device.type == "cpu",
            log_with=recipe.trackers or None,
            project_dir=out / "logs",
        )
    except ValueError as error:
        raise GenelError(str(error)) from None
    if len(accelerator.log_with) < len(set(recipe.trackers)):
        raise GenelError(f"trackers: not all of {', '.join(recipe.trackers)} are installed; install them with pip")
    return accelerator
