"""Linear layers in bfloat16, for processors with AMX."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from genel.model.cpu.kernels import limit_kernel_caches

_TILE, _USUAL_ROWS, _MANY_ROWS = 16, 256, 2048


class AmxLinear(nn.Module):
    """The weights are laid out in tiles once, where `nn.Linear` would do so for every product."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        limit_kernel_caches(128)
        self.out_features = len(weight)
        self._weight, self._bias = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS), bias

    def forward(self, states: Tensor) -> Tensor:
        """A kernel for a new number of rows takes longer to compile than to run, so that number is rounded up."""
        rows = states.flatten(0, -2)
        count = len(rows)
        if count < _MANY_ROWS and (extra := -count % (_TILE if count < 8 * _TILE else 4 * _TILE)):
            rows = pad(rows, (0, 0, 0, extra))
        products = torch.ops.mkldnn._linear_pointwise(rows, self._weight, self._bias, "none", [], "")
        return products[:count].unflatten(0, states.shape[:-1])
