"""The models, recipes and systems that come with genel."""

from pathlib import Path

GENERATOR = "generator"
BASELINE_NAMES = ("prior", "graph", "bm25", "dense", "rerank")

_HERE = Path(__file__).parent
DEFAULT_MODEL = _HERE / "model"
TAGGERS = {"entities": _HERE / "entities", "keyphrases": _HERE / "keyphrases"}
SENSES = _HERE / "senses"
BASELINES = _HERE / "baselines"
RECIPES = _HERE / "configs" if (_HERE / "configs").is_dir() else _HERE.parents[1] / "configs"  # a wheel's, or a clone's
