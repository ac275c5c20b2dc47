"""AdamW, with Muon for LoRA's matrices where the recipe asks for it."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.optim import AdamW, Optimizer

from genel.training.recipe import Recipe

_SPAN_RATE = 0.05  # of the learning rate, at which the span's projection diverges
_MOMENTUM = 0.9
_QUINTIC, _ITERATIONS = (3.4445, -4.775, 2.0315), 5  # of Jordan et al. 2024


def make_optimizer(parameters: Mapping[str, Tensor], recipe: Recipe) -> Optimizer:
    """Each group has its `share` of the learning rate."""
    matrices = {name: tensor for name, tensor in parameters.items() if recipe.muon_rate and "lora_" in name}
    rest = {name: tensor for name, tensor in parameters.items() if name not in matrices}
    groups = [
        {"params": [tensor for name, tensor in rest.items() if name.startswith("hint") == hint], "share": share}
        for hint, share in ((False, 1.0), (True, _SPAN_RATE if recipe.lora_rank else 1.0))
    ]
    adam = AdamW(groups, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True)
    if not matrices:
        return adam
    group = {"params": list(matrices.values()), "share": recipe.muon_rate / recipe.learning_rate}
    return _Joined(adam, ThinMuon([group], {"lr": recipe.muon_rate, "weight_decay": recipe.weight_decay}))


class ThinMuon(Optimizer):
    """Muon for matrices with one short side, with steps of the size of AdamW's.

    torch's iterates on each whole matrix, and in bfloat16 even where the processor must emulate that.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            by_shape: dict[torch.Size, list[Tensor]] = {}
            for matrix in group["params"]:
                if matrix.grad is not None:
                    by_shape.setdefault(matrix.shape, []).append(matrix)
                    if not (state := self.state[matrix]):
                        state["momentum_buffer"] = torch.zeros_like(matrix)
            for shape, matrices in by_shape.items():
                gradients: Any = [matrix.grad for matrix in matrices]
                momenta = [self.state[matrix]["momentum_buffer"] for matrix in matrices]
                torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
                updates = _orthogonalised(torch.stack(torch._foreach_lerp(gradients, momenta, _MOMENTUM)))
                torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_add_(
                    matrices, updates.contiguous().unbind(), alpha=-0.2 * group["lr"] * max(shape) ** 0.5
                )


def _orthogonalised(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    return _whiteners(matrices @ matrices.mT) @ matrices


def _whiteners(grams: Tensor) -> Tensor:
    """From each `X @ X.T`, the factor by which Newton-Schulz iterations would multiply `X`: [matrices, rank, rank]."""
    (a, b, c), eye = _QUINTIC, torch.eye(grams.shape[1], device=grams.device)
    squares = (grams * eye).sum((1, 2), keepdim=True).clamp(min=1e-14)
    whiteners, grams = eye * squares.rsqrt(), grams / squares
    for _ in range(_ITERATIONS):
        factors = a * eye + b * grams + c * grams @ grams
        whiteners, grams = factors @ whiteners, factors @ grams @ factors
    return whiteners


class _Joined(Optimizer):
    """Several optimisers as one, since a checkpoint has one state and a gradient scaler counts one step."""

    def __init__(self, *parts: Optimizer) -> None:
        super().__init__([group for part in parts for group in part.param_groups], {})
        self._parts = parts

    def step(self, closure: Any = None) -> Any:
        groups = iter(self.param_groups)  # loading a state replaces these
        for part in self._parts:
            part.param_groups, part.state = [next(groups) for _ in part.param_groups], self.state
            part.step()
