"""AdamW, with Muon for LoRA's matrices where the recipe asks for it."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor
from torch.optim import AdamW, Muon, Optimizer

from genel.training.recipe import Recipe

_HINT_RATE = 0.05  # of the learning rate, at which the span's projection diverges


def make_optimizer(parameters: Mapping[str, Tensor], recipe: Recipe) -> Optimizer:
    """Each group has its `share` of the learning rate."""
    matrices = {name: tensor for name, tensor in parameters.items() if recipe.muon_rate and "lora_" in name}
    rest = {name: tensor for name, tensor in parameters.items() if name not in matrices}
    groups = [
        {"params": [tensor for name, tensor in rest.items() if name.startswith("hint") == hint], "share": share}
        for hint, share in ((False, 1.0), (True, _HINT_RATE if recipe.lora_rank else 1.0))
    ]
    adam = AdamW(groups, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True)
    if not matrices:
        return adam
    group = {"params": list(matrices.values()), "share": recipe.muon_rate / recipe.learning_rate}
    return _Joined(adam, Muon([group], weight_decay=recipe.weight_decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"))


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
