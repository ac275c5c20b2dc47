"""Frozen linear layers in the device's fastest form, forwards and backwards, for training adapters."""

from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

from genel.model.backbone import fast_linear
from genel.model.precision import Precision


class MergedLinear(nn.Module):
    """For a GPU, where a batch has far more rows than the weights, and peft's passes over those cost the most."""

    def __init__(self, layer: LoraLayer) -> None:
        super().__init__()
        self.base_layer: Any = layer.base_layer
        self.lora_A, self.lora_B = layer.lora_A, layer.lora_B

    def forward(self, states: Tensor) -> Tensor:
        weight = self.base_layer.weight.addmm(self.lora_B["default"].weight, self.lora_A["default"].weight)
        return nn.functional.linear(states, weight, self.base_layer.bias)


class _Frozen(nn.Module):
    """The gradient of the input is a product with the transposed weights, rounded as the forward product is."""

    def __init__(self, weight: Tensor, bias: Tensor, precision: Precision) -> None:
        super().__init__()
        self.dtype = precision.dtype
        self.forwards = fast_linear(weight, bias, precision)
        self.backwards = fast_linear(weight.T.contiguous(), weight.new_zeros(weight.shape[1]), precision)


class AdaptedLinear(_Frozen):
    def __init__(self, layer: LoraLayer, precision: Precision) -> None:
        base: Any = layer.base_layer
        super().__init__(base.weight.float(), base.bias, precision)
        self.lora_A, self.lora_B = layer.lora_A, layer.lora_B

    def forward(self, states: Tensor) -> Tensor:
        down, up = (part["default"].weight.to(self.dtype) for part in (self.lora_A, self.lora_B))
        rows = states.to(self.dtype).flatten(0, -2)
        return _AdaptedProduct.apply(rows, down, up, self).unflatten(0, states.shape[:-1])


class OutputLayer(_Frozen):
    """A softmax ignores the mean of the rows. Without it, unlikely tokens whose gradient rounds to 0 leave no bias."""

    def __init__(self, layer: nn.Linear, precision: Precision) -> None:
        super().__init__(layer.weight.float() - layer.weight.float().mean(0), layer.bias, precision)

    def forward(self, states: Tensor) -> Tensor:
        return _Product.apply(states.to(self.dtype), self)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: _Frozen) -> Tensor:
        context.layer = layer
        return layer.forwards(rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        return context.layer.backwards(gradient.contiguous()), None


class _AdaptedProduct(torch.autograd.Function):
    """The adapter's share is added in place, where peft would make more passes over the rows each way."""

    @staticmethod
    def forward(context: Any, rows: Tensor, down: Tensor, up: Tensor, layer: _Frozen) -> Tensor:
        narrow = rows @ down.T  # [rows, rank]
        context.layer = layer
        context.save_for_backward(rows, narrow, down, up)
        return layer.forwards(rows).addmm_(narrow, up.T)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:  # type: ignore[override]
        rows, narrow, down, up = context.saved_tensors
        gradient = gradient.contiguous()
        of_narrow = gradient @ up
        of_rows = context.layer.backwards(gradient).addmm_(of_narrow, down)
        return of_rows, of_narrow.T @ rows, (narrow.T @ gradient).T, None
