"""A trained model's folder, and the cache of its weights merged into their backbone."""

import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from genel.errors import GenelError
from genel.kb.vocabulary import Vocabulary
from genel.model.backbone import M, assemble, convert, load_encoder, load_for, merge
from genel.model.bart import Bart, Encoder, Shape
from genel.model.cpu.int8 import quantize
from genel.model.precision import Precision, choose_precision
from genel.model.store import MODEL
from genel.storage.cache import cache_folder
from genel.storage.checksums import checksum, digest
from genel.storage.hub import locate
from genel.storage.store import Store

_CACHE = Store("cache", version=1, command="genel predict")
_CACHE_ENTRIES = 8
_STEP = ".step"  # ends the name of what a rounded matrix is multiplied by


@dataclass(frozen=True)
class Generator:
    bart: Bart
    vocabulary: Vocabulary
    window: int

    @classmethod
    def of_trained(cls, bart: Bart, vocabulary: Vocabulary, window: int, device: torch.device) -> Generator:
        """Merged weights as prediction will run them, in the device's own precision."""
        precision = choose_precision("auto", device)
        return cls(assemble(Bart, bart.shape, convert(bart, precision), precision.amx).to(device), vocabulary, window)


@dataclass(frozen=True)
class _Parts:
    shape: Shape
    weights: dict[str, torch.Tensor]
    vocabulary: Vocabulary


class SavedModel:
    def __init__(self, source: str | Path, task: str = "link") -> None:
        """`source` is a folder, or a Hugging Face repository that holds one."""
        self.folder = locate(source, MODEL)
        self.manifest, self.files = MODEL.open(self.folder)
        self.backbone: str = self.manifest["recipe"]["backbone"]
        self.window: int = self.manifest["recipe"]["window"]
        self.margin: float = self.manifest.get("margin", 2.5)  # of the search that a linker's ranker was fitted on
        if (own := self.manifest["recipe"].get("task", "link")) != task:
            raise GenelError(f"{source}: is a model for the task {own}, not {task}")

    def read(self, name: str) -> Any:
        path = self.files / f"{name}.json"
        try:
            return json.loads(path.read_bytes())
        except ValueError:
            raise GenelError(f"{path}: damaged; copy it again") from None

    def generator(self, device: torch.device, precision: Precision) -> Generator:
        return Generator(*self.network(Bart, device, precision), self.window)

    def network(self, kind: type[M], device: torch.device, precision: Precision) -> tuple[M, Vocabulary]:
        """Once cached, the weights are memory-mapped and transformers is not even imported."""
        entry = self._cache_entry(precision)
        try:
            parts = _read_cache(entry)
        except GenelError, OSError, SafetensorError:
            parts = self._merged(kind, precision)
            with suppress(GenelError, OSError, SafetensorError):  # a cache that cannot be written only costs time
                _write_cache(entry, parts)
                parts = _read_cache(entry)
        return assemble(kind, parts.shape, parts.weights, precision.amx).to(device), parts.vocabulary

    def fill_head(self, head: torch.nn.Module) -> None:
        head.load_state_dict({name: torch.tensor(values) for name, values in self.read("head").items()})
        head.requires_grad_(False)

    def weights(self) -> dict[str, torch.Tensor]:
        path = self.files / "weights.safetensors"
        if checksum(path) != self.manifest["weights_sha256"]:
            raise GenelError(f"{path}: damaged; copy it again")
        stored = load_file(path)
        for name in [name.removesuffix(_STEP) for name in stored if name.endswith(_STEP)]:
            stored[name] = stored[name] * stored.pop(name + _STEP)
        return stored

    def copy_to(self, folder: Path) -> None:
        if folder.resolve() == self.folder.resolve():
            return
        with MODEL.writing(folder, dict(self.manifest)) as files:
            for name in self.manifest["files"]:
                shutil.copyfile(self.files / name, files / name)

    def _merged(self, kind: type[Encoder], precision: Precision) -> _Parts:
        vocabulary = Vocabulary.of_backbone(self.backbone)
        if vocabulary.fingerprint != self.manifest["tokenizer"]:
            raise GenelError(f"{self.folder}: the tokenizer of {self.backbone} has changed since training")
        recipe = self.manifest["recipe"]
        model = load_for(recipe) if kind is Bart else load_encoder(self.backbone, recipe.get("condense_after", 0))
        model = merge(model, self.weights())
        return _Parts(model.shape, convert(model, precision), vocabulary)

    def _cache_entry(self, precision: Precision) -> Path:
        local = sorted((path.name, path.stat().st_mtime_ns) for path in Path(self.backbone).glob("*"))
        return cache_folder(
            digest(_CACHE.version, self.backbone, local, self.manifest["weights_sha256"], precision)[:16]
        )


def save_model(
    folder: Path,
    manifest: dict[str, Any],
    weights: dict[str, torch.Tensor],
    write_more: Callable[[Path], None] | None,
    **tables: object,
) -> None:
    """Each of `tables` is stored as JSON. `write_more` may add files of its own."""
    with MODEL.writing(folder, manifest) as files:
        write_tensors(_rounded(weights, manifest["recipe"].get("lora_bits", 0)), files / "weights.safetensors")
        manifest["weights_sha256"] = checksum(files / "weights.safetensors")
        for name, table in tables.items():
            (files / f"{name}.json").write_bytes(json.dumps(table, ensure_ascii=False).encode())
        if write_more:
            write_more(files)


def _rounded(weights: dict[str, torch.Tensor], bits: int) -> dict[str, torch.Tensor]:
    """In half precision; with `bits`, LoRA's matrices as whole numbers of a step for each row."""
    stored = {name: tensor.half() for name, tensor in weights.items()}
    for name, tensor in weights.items():
        if bits and ".lora_" in name:
            stored[name], steps = quantize(tensor, 2 ** (bits - 1) - 1)
            stored[name + _STEP] = steps[:, None]
    return stored


def write_tensors(tensors: dict[str, torch.Tensor], path: Path) -> None:
    try:
        save_file(tensors, path)
    except SafetensorError as error:  # which is how it reports a full disk
        raise OSError(f"{path}: {error}") from None


def _read_cache(entry: Path) -> _Parts:
    manifest, files = _CACHE.open(entry)
    vocabulary = Vocabulary(Tokenizer.from_file(str(files / "tokenizer.json")))
    return _Parts(Shape(**manifest["shape"]), load_file(files / "weights.safetensors"), vocabulary)


def _write_cache(entry: Path, parts: _Parts) -> None:
    with _CACHE.writing(entry, {"shape": asdict(parts.shape)}) as files:
        write_tensors(parts.weights, files / "weights.safetensors")
        parts.vocabulary.tokenizer.save(str(files / "tokenizer.json"), pretty=False)
    entries = sorted(filter(_CACHE.holds, entry.parent.iterdir()), key=os.path.getmtime)
    for old in entries[:-_CACHE_ENTRIES]:
        shutil.rmtree(old, ignore_errors=True)
