"""Linear layers with 8-bit weights, for x86 processors."""

import torch
from torch import Tensor, nn

from genel.model.cpu.kernels import limit_kernel_caches

_ZERO = 128  # of the unsigned activations


def quantize(weight: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Whole numbers up to `limit`, and a scale for each output."""
    scale = weight.abs().amax(1).clamp(min=1e-12) / limit
    return (weight / scale[:, None]).round().to(torch.int8), scale


class Int8Linear(nn.Module):
    """Each row of the input gets a scale of its own, so that no result depends on the rest of its batch."""

    def __init__(self, weight: Tensor, scale: Tensor, bias: Tensor) -> None:
        super().__init__()
        limit_kernel_caches(32)
        self.out_features = len(weight)
        self._weight = torch.ops.onednn.qlinear_prepack(weight, None)
        self._scale, self._zeros, self._bias = scale, torch.zeros(len(weight), dtype=torch.long), bias

    def forward(self, states: Tensor) -> Tensor:
        # Floats without their sign order as their bits do, and whole numbers are quicker to compare.
        bits = states.view(torch.int16 if states.itemsize == 2 else torch.int32)
        largest = (bits & torch.iinfo(bits.dtype).max).amax(-1, keepdim=True).view(states.dtype)
        step = largest.clamp_(min=1e-30) / 126
        levels = (states * step.reciprocal()).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(_ZERO)
        products = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _ZERO, self._weight, self._scale, self._zeros, None, 1.0, 0, states.dtype, "none", [], ""
        )
        return torch.addcmul(self._bias, products, step, out=products)
