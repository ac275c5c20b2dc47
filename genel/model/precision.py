"""Chooses the device, and the arithmetic that is fastest on it."""

from dataclasses import dataclass
from functools import cache

import torch

from genel.errors import GenelError

_NAMES = ("float32", "bfloat16", "float16", "int8")
_SYNONYMS = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16"}


@dataclass(frozen=True)
class Precision:
    dtype: torch.dtype
    int8_limit: int = 0  # the largest whole number in the linear layers' weights; 0 leaves them in `dtype`
    amx: bool = False  # whether the linear layers' weights are laid out for it, once loaded

    @property
    def packed(self) -> bool:
        """Whether linear layers keep their weights in a layout of the processor's own."""
        return self.amx or bool(self.int8_limit)

    def __str__(self) -> str:
        return "int8 and " * bool(self.int8_limit) + str(self.dtype).removeprefix("torch.")


def fast_bfloat16(device: torch.device) -> bool:
    """Without instructions of its own, bfloat16 is many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return _cpu_has("avx512_bf16", "amx_bf16")


@cache
def has_amx() -> bool:
    """A processor may list AMX where the system does not let a process use it."""
    return _cpu_has("amx_bf16") and torch.cpu._init_amx()


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, number = name.partition(":")
    if name == "cpu" or (kind == "cuda" and (number or "0").isdigit() and int(number or 0) < torch.cuda.device_count()):
        return torch.device(name)
    raise GenelError(f"no device {name!r} here; use auto, cpu, or cuda or cuda:N where there is a GPU")


def choose_precision(name: str, device: torch.device) -> Precision:
    name = _SYNONYMS.get(name, name)
    floats = torch.bfloat16 if fast_bfloat16(device) else torch.float32
    has_int8 = device.type == "cpu" and _cpu_has("avx2") and "onednn" in torch.backends.quantized.supported_engines
    if name == "int8" and not has_int8:
        raise GenelError("the precision int8 needs an x86 processor with AVX2; use auto")
    if name in ("bfloat16", "auto") and device.type == "cpu" and has_amx():
        return Precision(torch.bfloat16, amx=True)  # its products take less time than rounding to int8 saves
    if name in ("int8", "auto") and has_int8:
        # Without VNNI, pairs of products are summed in 16 bits, which 8-bit weights would overflow.
        return Precision(floats, 127 if _cpu_has("avx512_vnni", "avx_vnni") else 63)
    if name not in ("auto", *_NAMES):
        raise GenelError(f"no precision {name!r}; use auto, {', '.join(_NAMES)}")
    return Precision(floats if name == "auto" else getattr(torch, name))


def _cpu_has(*features: str) -> bool:
    return any(map(torch.cpu.get_capabilities().get, features))
