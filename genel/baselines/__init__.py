"""Retrieval linkers to set the generator beside. Each offers candidates as the generator does."""

import torch

from genel.assets import BASELINE_NAMES, GENERATOR
from genel.baselines.baseline import Baseline
from genel.candidates.lookup import Lexicon
from genel.errors import GenelError
from genel.model.precision import Precision
from genel.model.saved import SavedModel
from genel.runtime.extras import needing


def open_baseline(
    name: str, saved: SavedModel, lexicon: Lexicon, device: torch.device, precision: Precision, popular: int | None
) -> Baseline:
    if name not in BASELINE_NAMES:
        raise GenelError(f"no system {name!r}; use {GENERATOR}, {', '.join(BASELINE_NAMES)}, or as in bm25+{GENERATOR}")
    if name in ("prior", "graph"):
        from genel.baselines.names import Graph, Prior

        return Prior(lexicon) if name == "prior" else Graph(lexicon)
    if name == "bm25":
        with needing("compare"):
            from genel.baselines.bm25 import Bm25
        return Bm25(lexicon)
    with needing("compare"):
        from genel.baselines.dense import Dense, Rerank
        from genel.baselines.encoders import Encoders
    encoders = Encoders(saved.manifest["recipe"], saved.weights(), device, precision)
    dense = Dense(lexicon, encoders, popular)
    return dense if name == "dense" else Rerank(dense)
