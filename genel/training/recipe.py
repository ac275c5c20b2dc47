"""A training recipe, as the files in configs/ give it."""

from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from genel.assets import RECIPES
from genel.errors import GenelError
from genel.formats.text import read_lines
from genel.kb.vocabulary import DEFAULT_BACKBONE

T = TypeVar("T")
_KEYS_OF_TASK = {
    "link": {"noise_rate", "sentence_rate", "evaluate_every", "condense_after", "without_cross_attention"}
    | {"links", "replayed_links", "link_batch_tokens"},
    "tag": {"noise_rate", "gazetteers", "condense_after", "link_batch_tokens"},
    "senses": set(),
    "baselines": {"reranker"},
}
# Checkpoints are known by a digest of the recipe, in which these keys of format version 1 stand after the named ones.
_RETIRED: dict[str, dict[str, float]] = {
    "epochs": {"kb_examples": 0, "swap_rate": 0.0},
    "held_out": {"closing_epochs": 0, "contested_examples": 0},
}


class Recipe(BaseModel):
    """docs/training.md explains each key."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    backbone: str = DEFAULT_BACKBONE
    lora_rank: int = Field(32, ge=0)
    window: int = Field(512, ge=32)
    seed: int = Field(0, ge=0, lt=2**31)

    epochs: int = Field(3, ge=0)
    noise_rate: float = Field(0.0, ge=0, le=1)
    held_out: float = Field(0.1, gt=0, lt=1)

    batch_tokens: int = Field(2000, ge=1)
    gradient_accumulation: int = Field(1, ge=1)
    learning_rate: float = Field(3e-4, gt=0)
    warmup: float = Field(0.04, ge=0, lt=1)
    weight_decay: float = Field(0.01, ge=0)
    dropout: float = Field(0.05, ge=0, lt=1)
    mixed_precision: Literal["auto", "no", "bf16", "fp16"] = "auto"

    evaluate_every: int = Field(500, ge=1)
    save_every: int = Field(100, ge=1)
    trackers: list[str] = []

    task: Literal["link", "tag", "senses", "baselines"] = "link"
    gazetteers: list[str] = []
    reranker: str = ""
    sentence_rate: float = Field(0.0, ge=0, le=1)
    condense_after: int = Field(0, ge=0)
    without_cross_attention: list[int] = []
    muon_rate: float = Field(0.0, ge=0)
    links: int = Field(0, ge=0)
    replayed_links: int = Field(0, ge=0)
    link_batch_tokens: int = Field(0, ge=0)
    lora_bits: int = Field(0, ge=0, le=8)

    def split(self, items: list[T]) -> tuple[list[T], list[T]]:
        """The last items are held out: in a corpus in order of time, they bring the most that is new."""
        split = min(max(round(len(items) * (1 - self.held_out)), 1), len(items) - 1)
        return items[:split], items[split:]

    def changes(self, key: str) -> bool:
        return bool(getattr(self, key) != Recipe.model_fields[key].default)

    def stored(self) -> dict[str, Any]:
        """What a model records. Keys that version 1 lacked count only if changed."""
        later = list(Recipe.model_fields)[list(Recipe.model_fields).index("task") :]
        return self.model_dump(exclude={key for key in later if not self.changes(key)})

    def identity(self) -> dict[str, Any]:
        """What a checkpoint is known by."""
        parts = ({key: value} | _RETIRED.get(key, {}) for key, value in self.stored().items())
        return {key: value for part in parts for key, value in part.items()}


def read_recipe(path: Path) -> Recipe:
    """A name such as `aida` or `configs/aida.yaml` that is no file here means the recipe in the package."""
    shipped = RECIPES / path.with_suffix(".yaml").name if path.name else path
    if not path.is_file() and path.parent in (Path(), Path("configs")) and shipped.is_file():
        path = shipped
    text = "".join(read_lines(path))

    def fault(key: str, cause: str) -> GenelError:
        row = next((row for row, line in enumerate(text.splitlines(), 1) if line.partition(":")[0].strip() == key), 1)
        return GenelError.at(path, row, f"{key}: {cause}")

    try:
        # Every scalar is read as text for pydantic to convert, since YAML 1.1 takes `no` for false.
        recipe = Recipe.model_validate(yaml.load(text, yaml.BaseLoader) or {})
    except yaml.MarkedYAMLError as error:
        raise GenelError.at(path, error.problem_mark.line + 1 if error.problem_mark else 1, error.problem) from None
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise GenelError(f"{path}: a recipe is a list of `key: value` lines") from None
        unknown = first["type"] == "extra_forbidden"
        cause = f"unknown key; the keys are {', '.join(Recipe.model_fields)}" if unknown else first["msg"].lower()
        raise fault(str(first["loc"][0]), cause) from None
    for key in sorted(set().union(*_KEYS_OF_TASK.values()) - _KEYS_OF_TASK[recipe.task]):
        if recipe.changes(key):
            raise fault(key, f"has no meaning for the task {recipe.task}")
    if not recipe.epochs and recipe.task != "link":
        raise fault("epochs", "must be at least 1")
    if recipe.lora_bits == 1:
        raise fault("lora_bits", "must be 0, or from 2 to 8")
    if recipe.muon_rate and not recipe.lora_rank:
        raise fault("muon_rate", "needs lora_rank above 0")
    return recipe.model_copy(update={"gazetteers": [str(path.parent / name) for name in recipe.gazetteers]})
