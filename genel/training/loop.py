"""The optimisation loop, which a kill can stop at any moment and a rerun takes up to the same result."""

import math
import os
import sys
import time
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol, cast

import torch
from accelerate import Accelerator
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from genel.errors import GenelError
from genel.model.precision import Precision, choose_precision
from genel.model.saved import write_tensors
from genel.runtime.progress import console, progress_bar
from genel.storage.store import Store
from genel.training.frozen import AdaptedLinear, MergedLinear, OutputLayer
from genel.training.optimizers import make_optimizer
from genel.training.recipe import Recipe

CHECKPOINT = Store("checkpoint", version=1, command="genel train")
_LOG_EVERY = 20  # steps
_MOST_WORKERS = 12


class Batches(Protocol):
    """Each holds the arguments of a network, which returns the log probability of each right answer in it."""

    def __len__(self) -> int: ...
    def __getitem__(self, number: int, /) -> tuple[Any, ...]: ...


@dataclass
class _State:
    step: int = 0
    best_loss: float | None = None
    best_step: int = 0
    steps: int = 0  # in all, so that the examples of a finished stage need not be made again


class Trainer:
    def __init__(self, model: nn.Module, recipe: Recipe, accelerator: Accelerator, adapted: Collection[str]) -> None:
        self.recipe, self.accelerator = recipe, accelerator
        torch.manual_seed(recipe.seed)
        _unfreeze(model, recipe, accelerator, adapted)
        self.model = accelerator.prepare(model)
        # Checkpoints store the optimiser's moments by their place in this order.
        ordered = sorted(model.named_parameters(), key=lambda pair: pair[0].startswith("marks"))
        self.parameters = {name: tensor for name, tensor in ordered if tensor.requires_grad}
        # One for all stages, since accelerate unscales the gradients once for each that it has prepared.
        self.optimizer = accelerator.prepare(make_optimizer(self.parameters, recipe))

    def weights(self) -> dict[str, Tensor]:
        """A copy of everything that is trained."""
        return {name: tensor.detach().to("cpu", copy=True) for name, tensor in self.parameters.items()}

    def fit(self, examples: Batches, held_out: Batches | None, rate: float, checkpoint: Path, run: str) -> None:
        """One pass over `examples`, which leaves the model at its best on `held_out`. `run` names the inputs."""
        recipe, accelerator = self.recipe, self.accelerator
        state, best = self._resume(checkpoint, run)
        batches_a_step = recipe.gradient_accumulation * accelerator.num_processes
        steps = state.steps = state.steps or math.ceil(len(examples) / batches_a_step)
        numbers = range(state.step * batches_a_step, steps * batches_a_step)
        batches = _fetch(examples, numbers[accelerator.process_index :: accelerator.num_processes], accelerator)
        losses, clock = [], time.monotonic()
        self.model.train()
        with progress_bar(accelerator.is_main_process) as bar:
            task = bar.add_task("Training", total=steps, completed=state.step)
            while state.step < steps:
                rise = (state.step + 1) / (recipe.warmup * steps + 1)
                for group in self.optimizer.param_groups:
                    group["lr"] = rate * group["share"] * min(rise, (1 - state.step / steps) / (1 - recipe.warmup), 1)
                losses.append(self._step(batches))
                state.step += 1
                bar.advance(task)
                last = state.step == steps
                if state.step % _LOG_EVERY == 0 or last:
                    seconds = (time.monotonic() - clock) / len(losses)
                    self._log(state.step, steps, loss=torch.stack(losses).mean().item(), seconds_per_step=seconds)
                    losses, clock = [], time.monotonic()
                if held_out and (state.step % recipe.evaluate_every == 0 or last):
                    loss = self._evaluate(held_out)
                    self._log(state.step, steps, held_out_loss=loss)
                    if state.best_loss is None or loss < state.best_loss:
                        state.best_loss, state.best_step, best = loss, state.step, self.weights()
                if state.step % recipe.save_every == 0 or last:
                    self._save(checkpoint, run, state, best)
        self.load(best)
        if not all(tensor.isfinite().all() for tensor in self.parameters.values()):
            raise GenelError("training diverged; lower the recipe's learning_rate")

    def _step(self, batches: Iterator[tuple[int, tuple[Any, ...]]]) -> Tensor:
        accelerator, parts = self.accelerator, self.recipe.gradient_accumulation
        total = torch.zeros((), device=accelerator.device)
        for part, (number, batch) in zip(range(parts), batches):
            torch.manual_seed(self.recipe.seed << 32 | number)  # dropout then depends on the batch alone
            with accelerator.no_sync(self.model) if part < parts - 1 else torch.enable_grad():
                loss = -self.model(*batch).mean() / parts
                accelerator.backward(loss)
            total += loss.detach()
        accelerator.clip_grad_norm_(self.parameters.values(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return total

    @torch.no_grad()
    def _evaluate(self, examples: Batches) -> float:
        """Minus the log probability of a right answer, on average."""
        accelerator = self.accelerator
        model = accelerator.unwrap_model(self.model.eval())
        sums = torch.zeros(2, device=accelerator.device)
        for number in range(accelerator.process_index, len(examples), accelerator.num_processes):
            scores = model(*examples[number])
            sums[0] -= scores.sum()
            sums[1] += len(scores)
        self.model.train()
        loss, mentions = accelerator.reduce(sums, "sum").tolist()
        return loss / mentions

    def _log(self, step: int, steps: int, **figures: float) -> None:
        self.accelerator.log(figures, step=step)
        if self.accelerator.is_main_process and ("held_out_loss" in figures or not console.is_terminal):
            text = ", ".join(f"{name.replace('_', ' ')} {value:.3f}" for name, value in figures.items())
            console.print(f"Step {step} of {steps}: {text}")

    def _save(self, folder: Path, run: str, state: _State, best: dict[str, Tensor]) -> None:
        if not self.accelerator.is_main_process:
            return
        scaler = self.accelerator.scaler
        manifest = {"run": run, "state": asdict(state), "scaler": scaler.state_dict() if scaler else None}
        moments = self.optimizer.state_dict()["state"]
        with CHECKPOINT.writing(folder, manifest) as files:
            write_tensors(self.weights(), files / "latest.safetensors")
            write_tensors(best, files / "best.safetensors")
            flat = {f"{place}.{name}": tensor for place, each in moments.items() for name, tensor in each.items()}
            write_tensors(flat, files / "optimizer.safetensors")

    def _resume(self, folder: Path, run: str) -> tuple[_State, dict[str, Tensor]]:
        state, best = _State(), {}
        moments: dict[int, dict[str, Tensor]] = {}
        if CHECKPOINT.holds(folder):
            manifest, files = CHECKPOINT.open(folder)
            if manifest["run"] != run:
                raise GenelError(
                    f"{folder}: left by a run with another recipe, data, KB or number of processes; "
                    f"repeat that run's command, choose another --out, or delete {folder.parent}"
                )
            self.load(load_file(files / "latest.safetensors"))
            for key, tensor in load_file(files / "optimizer.safetensors").items():
                place, name = key.split(".")
                moments.setdefault(int(place), {})[name] = tensor.clone()
            if self.accelerator.scaler and manifest["scaler"]:
                self.accelerator.scaler.load_state_dict(manifest["scaler"])
            state = _State(**manifest["state"])
            best = {name: tensor.clone() for name, tensor in load_file(files / "best.safetensors").items()}
            if self.accelerator.is_main_process:
                console.print(f"Resuming from step {state.step}")
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
        self.accelerator.wait_for_everyone()
        return state, best

    @torch.no_grad()
    def load(self, weights: dict[str, Tensor]) -> None:
        for name, tensor in weights.items():
            self.parameters[name].copy_(tensor)


def _fetch(examples: Batches, numbers: range, accelerator: Accelerator) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """With a GPU, the spare cores make the batches ahead of it. They are forked, to share the corpus and the KB."""
    if not numbers:
        return iter(())
    size = len(examples)
    spare = (os.process_cpu_count() or 1) // accelerator.num_processes - 1
    workers = min(spare, _MOST_WORKERS) if accelerator.device.type == "cuda" and sys.platform == "linux" else 0
    loader = DataLoader(
        cast("Dataset[Any]", examples),
        batch_size=None,
        sampler=[number % size for number in numbers],
        num_workers=workers,
        collate_fn=tuple,
        multiprocessing_context="fork" if workers else None,
    )
    return zip(numbers, loader)


def _frozen_precision(recipe: Recipe, accelerator: Accelerator) -> Precision:
    if recipe.mixed_precision == "auto" and accelerator.device.type == "cpu":
        return choose_precision("auto", accelerator.device)
    return Precision(torch.bfloat16 if accelerator.mixed_precision == "bf16" else torch.float32)


def _unfreeze(model: nn.Module, recipe: Recipe, accelerator: Accelerator, adapted: Collection[str]) -> None:
    """Add LoRA to the `adapted` layers, or free every weight but the vocabulary's, most of which no example shows."""
    frozen = _frozen_precision(recipe, accelerator)
    if recipe.lora_rank:
        config = LoraConfig(r=recipe.lora_rank, lora_alpha=recipe.lora_rank, target_modules=list(adapted))
        inject_adapter_in_model(config, model)
    for name, parameter in model.named_parameters():
        part = name.removeprefix("body.").partition(".")[0]
        if recipe.lora_rank:
            trained = "lora_" in name or "norm" in name or part in ("marks", "hint", "task")
        else:
            trained = part not in ("embedding", "head")
        if trained:
            parameter.data = parameter.data.clone()
        parameter.requires_grad_(trained)
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Dropout):
            module.p = recipe.dropout
        if isinstance(module, LoraLayer):
            module.cast_input_dtype_enabled = False  # autocast sees to that
            if frozen.packed and isinstance(module.base_layer, nn.Linear):
                model.set_submodule(name, AdaptedLinear(module, frozen))
            elif accelerator.device.type == "cuda" and isinstance(module.base_layer, nn.Linear):
                model.set_submodule(name, MergedLinear(module))
        elif name == "head" and isinstance(module, nn.Linear) and frozen.packed and recipe.lora_rank:
            model.set_submodule(name, OutputLayer(module, frozen))
    for module in model.modules():
        if isinstance(module, nn.Linear) and not module.weight.requires_grad:
            module.to(frozen.dtype)  # once, where autocast would cast at every step
