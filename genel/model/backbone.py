"""Reads a Hugging Face checkpoint into `Bart` or `Encoder`, and lays trained weights over it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.overrides import TorchFunctionMode

from genel.errors import GenelError
from genel.kb.vocabulary import loading
from genel.model.bart import Bart, Encoder, Shape
from genel.model.cpu.amx import AmxLinear
from genel.model.cpu.int8 import Int8Linear, int8_linear, quantize
from genel.model.precision import Precision

M = TypeVar("M", bound=Encoder)
_ATTENTION = {"qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"), "out": ("self_attn.out_proj",)}
_CROSS = {
    "cross_q": ("encoder_attn.q_proj",),
    "cross_kv": ("encoder_attn.k_proj", "encoder_attn.v_proj"),
    "cross_out": ("encoder_attn.out_proj",),
}
LINEAR_LAYERS = _ATTENTION | _CROSS | {"up": ("fc1",), "down": ("fc2",)}
_NORMS = {"norm": "self_attn_layer_norm", "cross_norm": "encoder_attn_layer_norm", "final_norm": "final_layer_norm"}
_ROBERTA = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "out": ("attention.output.dense",),
    "norm": ("attention.output.LayerNorm",),
    "up": ("intermediate.dense",),
    "down": ("output.dense",),
    "final_norm": ("output.LayerNorm",),
}
_ACTIVATIONS = ("gelu", "relu", "silu")
_ALIGNMENT, _NEVER = 8, -1e4  # a GPU's fast products need a multiple of 8 outputs; the logit of those added
_POSITION_OFFSET = 2  # neither model uses its first two position vectors


def load_backbone(backbone: str, condense_after: int = 0, without_cross_attention: Sequence[int] = ()) -> Bart:
    """The checkpoint in float32, with zero marks and span embeddings: by default it computes as transformers does."""
    shape, weights = _read_bart(*_download(backbone, ("bart",)))
    if not set(without_cross_attention) < set(range(1, shape.decoder_layers + 1)):
        raise GenelError(f"without_cross_attention: name some, not all, of the layers 1 to {shape.decoder_layers}")
    unused = tuple(f"decoder.layers.{number - 1}.{part}." for number in without_cross_attention for part in _CROSS)
    shape = replace(_pooling(shape, condense_after), without_cross_attention=without_cross_attention)
    return assemble(Bart, shape, {name: tensor for name, tensor in weights.items() if not name.startswith(unused)})


def load_for(recipe: Mapping[str, Any]) -> Bart:
    """The backbone of a linker with this stored recipe."""
    return load_backbone(recipe["backbone"], recipe.get("condense_after", 0), recipe.get("without_cross_attention", ()))


def load_encoder(backbone: str, condense_after: int = 0) -> Encoder:
    """The encoder of a BART or RoBERTa checkpoint, likewise."""
    config, theirs = _download(backbone, ("bart", "roberta"))
    shape, weights = (_read_bart if config.model_type == "bart" else _read_roberta)(config, theirs)
    own = {name: tensor for name, tensor in weights.items() if name.startswith(("embedding", "encoder", "marks"))}
    return assemble(Encoder, replace(_pooling(shape, condense_after), decoder_layers=0), own)


def _pooling(shape: Shape, after: int) -> Shape:
    if after > shape.encoder_layers:
        raise GenelError(f"condense_after: the backbone's encoder has only {shape.encoder_layers} layers")
    return replace(shape, condense_after=after)


def _download(backbone: str, families: tuple[str, ...]) -> tuple[Any, dict[str, Tensor]]:
    from transformers import AutoConfig, AutoModelForMaskedLM
    from transformers.utils import logging

    logging.disable_progress_bar()
    with loading(backbone):
        config = AutoConfig.from_pretrained(backbone, trust_remote_code=False)
        source = config.model_type in families and AutoModelForMaskedLM.from_pretrained(backbone)
    if not source or (getattr(config, "activation_function", None) or config.hidden_act) not in _ACTIVATIONS:
        raise GenelError(f"{backbone}: not a {' or '.join(families)} checkpoint with gelu, relu or silu activations")
    return config, source.float().state_dict()


def _read_bart(config: Any, theirs: Mapping[str, Tensor]) -> tuple[Shape, dict[str, Tensor]]:
    extra = -config.vocab_size % _ALIGNMENT
    shape = Shape(
        vocabulary=config.vocab_size + extra,
        width=config.d_model,
        positions=config.max_position_embeddings,
        encoder_layers=config.encoder_layers,
        encoder_heads=config.encoder_attention_heads,
        encoder_inner=config.encoder_ffn_dim,
        decoder_layers=config.decoder_layers,
        decoder_heads=config.decoder_attention_heads,
        decoder_inner=config.decoder_ffn_dim,
        activation=config.activation_function,
        embedding_scale=config.d_model**0.5 if config.scale_embedding else 1.0,
    )
    embedding, head = theirs["model.shared.weight"], theirs["lm_head.weight"]
    weights = {
        "embedding.weight": (padded := pad(embedding, (0, 0, 0, extra))),
        "head.weight": padded if head.is_set_to(embedding) else pad(head, (0, 0, 0, extra)),
        "head.bias": pad(theirs["final_logits_bias"][0], (0, extra), value=_NEVER),
        "marks.weight": torch.zeros(3, shape.width),
        "hint.weight": torch.zeros(shape.width, shape.width),
        "hint.bias": torch.zeros(shape.width),
    }
    parts = LINEAR_LAYERS | {ours: (their,) for ours, their in _NORMS.items()}
    for stack, layers in (("encoder", shape.encoder_layers), ("decoder", shape.decoder_layers)):
        weights[f"{stack}.positions.weight"] = theirs[f"model.{stack}.embed_positions.weight"][_POSITION_OFFSET:]
        weights |= _renamed(theirs, f"model.{stack}", stack, {"norm": ("layernorm_embedding",)})
        own = {ours: names for ours, names in parts.items() if stack == "decoder" or not ours.startswith("cross")}
        for layer in (f"{stack}.layers.{number}" for number in range(layers)):
            weights |= _renamed(theirs, f"model.{layer}", layer, own)
    return shape, weights


def _read_roberta(config: Any, theirs: Mapping[str, Tensor]) -> tuple[Shape, dict[str, Tensor]]:
    shape = Shape(
        vocabulary=config.vocab_size,
        width=config.hidden_size,
        positions=config.max_position_embeddings - _POSITION_OFFSET,
        encoder_layers=config.num_hidden_layers,
        encoder_heads=config.num_attention_heads,
        encoder_inner=config.intermediate_size,
        activation=config.hidden_act,
    )
    words, positions, types = (
        theirs[f"roberta.embeddings.{table}_embeddings.weight"] for table in ("word", "position", "token_type")
    )
    weights = {
        "embedding.weight": words,
        "encoder.positions.weight": positions[_POSITION_OFFSET:] + types[0],
        "marks.weight": torch.zeros(3, shape.width),
    }
    weights |= _renamed(theirs, "roberta.embeddings", "encoder", {"norm": ("LayerNorm",)})
    for number in range(shape.encoder_layers):
        weights |= _renamed(theirs, f"roberta.encoder.layer.{number}", f"encoder.layers.{number}", _ROBERTA)
    return shape, weights


def _renamed(
    theirs: Mapping[str, Tensor], source: str, target: str, parts: Mapping[str, tuple[str, ...]]
) -> dict[str, Tensor]:
    return {
        f"{target}.{ours}.{kind}": torch.cat([theirs[f"{source}.{name}.{kind}"] for name in names])
        for ours, names in parts.items()
        for kind in ("weight", "bias")
    }


def fast_linear(weight: Tensor, bias: Tensor, precision: Precision) -> torch.nn.Module:
    """For a precision that is `packed`."""
    bias = bias.detach().to(precision.dtype)
    if precision.amx:
        return AmxLinear(weight.detach().to(precision.dtype), bias)
    return Int8Linear(*quantize(weight, precision.int8_limit), bias)


def convert(model: Encoder, precision: Precision) -> dict[str, Tensor]:
    """The weights in this precision, for `assemble`. No two share memory."""
    rounded: dict[str, Tensor] = {}
    for name, module in model.named_modules():
        if precision.int8_limit and isinstance(module, torch.nn.Linear) and name != "hint":
            rounded[f"{name}.weight"], rounded[f"{name}.scale"] = quantize(module.weight, precision.int8_limit)
    others = (pair for pair in model.state_dict().items() if pair[0] not in rounded)
    return {name: tensor.to(precision.dtype, copy=True) for name, tensor in others} | rounded


class _Uninitialised(TorchFunctionMode):
    """Skips `torch.nn.init`. Random numbers on the meta device import sympy, which would be a third of a cold start."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return None if getattr(func, "__module__", None) == "torch.nn.init" else func(*args, **kwargs or {})


def assemble[M: Encoder](kind: type[M], shape: Shape, weights: Mapping[str, Tensor], amx: bool = False) -> M:
    """A model that uses these very tensors, but for those that the processor wants laid out anew."""
    with torch.device("meta"), _Uninitialised():
        model = kind(shape)
    weights = dict(weights)
    for layer in [name.removesuffix(".scale") for name in weights if name.endswith(".scale")]:
        model.set_submodule(
            layer, int8_linear(*(weights.pop(f"{layer}.{part}") for part in ("weight", "scale", "bias")))
        )
    model.load_state_dict(weights, assign=True)
    for name, module in list(model.named_modules()):
        if amx and isinstance(module, torch.nn.Linear):
            model.set_submodule(name, AmxLinear(module.weight.data, module.bias.data))
    return model.requires_grad_(False).eval()


def merge[M: Encoder](model: M, trained: Mapping[str, Tensor]) -> M:
    return assemble(type(model), model.shape, merged_weights(model.state_dict(), trained))


def merged_weights(weights: Mapping[str, Tensor], trained: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """`weights` with LoRA's products added, and any other trained tensor in place of its own."""
    merged = dict(weights)
    for name, tensor in trained.items():
        if name.endswith(".lora_A.default.weight"):
            target = name.replace(".lora_A.default", "")
            merged[target] = merged[target].addmm(trained[name.replace("lora_A", "lora_B")].float(), tensor.float())
        elif ".lora_B." not in name:
            merged[name] = tensor.float()
    return merged
