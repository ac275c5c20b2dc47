"""Frozen linear layers in int8, forwards and backwards, for training adapters on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn

from genel.model.int8 import Int8Linear, quantize
from genel.model.precision import Precision


class FrozenLinear(nn.Module):
    """The gradient of the input is a product with the transposed weights, rounded as the forward product is."""

    def __init__(self, layer: nn.Linear, precision: Precision) -> None:
        super().__init__()
        self.dtype = precision.dtype
        weight, bias = layer.weight.float(), layer.bias.detach().to(self.dtype)
        self.forwards = Int8Linear(*quantize(weight, precision.int8_limit), bias)
        no_bias = bias.new_zeros(layer.in_features)
        self.backwards = Int8Linear(*quantize(weight.T.contiguous(), precision.int8_limit), no_bias)

    def forward(self, states: Tensor) -> Tensor:
        return _Product.apply(states.to(self.dtype), self)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, layer: FrozenLinear) -> Tensor:
        context.layer = layer
        return layer.forwards(states)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        return context.layer.backwards(gradient.contiguous()), None
