"""Linear layers with 8-bit weights, for x86 processors."""

import torch
from torch import Tensor, nn

from genel.model.cpu.kernels import limit_kernel_caches

_ZERO = 128  # of the unsigned activations
_MOST_WIDENING = 4  # outputs for each input, beyond which a pass over them costs more than fused rounding saves


def quantize(weight: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Whole numbers up to `limit`, and a scale for each output."""
    scale = weight.abs().amax(1).clamp(min=1e-12) / limit
    return (weight / scale[:, None]).round_().to(torch.int8), scale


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
        products = self._multiply(levels, states.dtype)
        return torch.addcmul(self._bias, products, step, out=products)

    def _multiply(self, levels: Tensor, dtype: torch.dtype) -> Tensor:
        return torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _ZERO, self._weight, self._scale, self._zeros, None, 1.0, 0, dtype, "none", [], ""
        )


class ShiftedInt8Linear(Int8Linear):
    """Rounds each row between its least and greatest value, for which torch has one fused kernel in float32.

    Undoing the shift takes another pass over the output. Zero is not kept exact, so this does not suit gradients.
    """

    def __init__(self, weight: Tensor, scale: Tensor, bias: Tensor) -> None:
        super().__init__(weight, scale, bias)
        sums = self._multiply(torch.full((1, weight.shape[1]), _ZERO + 1, dtype=torch.uint8), torch.float32)[0]
        self._shifts = torch.stack([_ZERO * sums, sums])  # for a unit of a row's step, and of its least value

    def forward(self, states: Tensor) -> Tensor:
        packed = torch.ops.quantized.embedding_bag_byte_prepack(states)  # each row's levels, step and least value
        levels, ranges = packed[:, :-8].contiguous(), packed[:, -8:].contiguous().view(torch.float32)
        products = self._multiply(levels, states.dtype)
        return torch.addcmul(self._bias, products, ranges[:, :1], out=products).addmm_(ranges, self._shifts)


def int8_linear(weight: Tensor, scale: Tensor, bias: Tensor) -> Int8Linear:
    """The faster of the two for prediction."""
    shifts = bias.dtype == torch.float32 and len(weight) <= _MOST_WIDENING * weight.shape[1]
    return (ShiftedInt8Linear if shifts else Int8Linear)(weight, scale, bias)
