"""The bi-encoder and the cross-encoder, and the texts that they read."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from safetensors.torch import save
from sentence_transformers import CrossEncoder, SentenceTransformer
from torch import Tensor, nn
from transformers.utils import logging

from genel.baselines.baseline import Question
from genel.kb.index import KnowledgeBase
from genel.kb.vocabulary import loading
from genel.model.backbone import fast_linear, merged_weights
from genel.model.precision import Precision
from genel.storage.checksums import digest

ADAPTED_LAYERS = ("query", "key", "value", "dense")
_LEAD, _AROUND, _DESCRIBED = 50, 70, 60  # characters
_BATCH = 96


def question_text(question: Question) -> str:
    """The mention, the words around it, and the document's first words."""
    text, mention, surface = question.document.text, question.mention, question.reading.surface[:100]
    first = max(mention.start - _AROUND, 0)
    left, right = text[first : mention.start].split()[first > 0 :], text[mention.end : mention.end + _AROUND].split()
    return " ".join([surface, ":", *left, "[", surface, "]", *right, "|", *text[: min(_LEAD, first)].split()[:-1]])


def entity_text(kb: KnowledgeBase, entity: int) -> str:
    title, description = kb.title(entity), kb.description(entity)[:_DESCRIBED]
    return f"{title} : {description}" if description else title


def download(kind: Any, name: str, device: torch.device) -> Any:
    logging.disable_progress_bar()
    attention = "eager" if device.type == "cpu" else "sdpa"  # the faster on each
    with loading(name):
        return kind(name, device=str(device), model_kwargs={"attn_implementation": attention})


class Encoders:
    """Each is loaded when it is first needed, with its adapter merged in."""

    def __init__(
        self, recipe: Mapping[str, Any], weights: Mapping[str, Tensor], device: torch.device, precision: Precision
    ) -> None:
        self.recipe, self._weights, self._device, self._precision = recipe, weights, device, precision
        self.fingerprint = digest(recipe["backbone"], save(self._own("retriever")))  # of the embeddings

    @cached_property
    def retriever(self) -> SentenceTransformer:
        return self._adapt(download(SentenceTransformer, self.recipe["backbone"], self._device), "retriever")

    @cached_property
    def reader(self) -> CrossEncoder:
        return self._adapt(download(CrossEncoder, self.recipe["reranker"], self._device), "reader")

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, width], of length 1."""
        vectors = self.retriever.encode(list(texts), batch_size=2 * _BATCH, convert_to_tensor=True)
        return nn.functional.normalize(vectors.float()).cpu().numpy()

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """A logit for each question's text and entity's text."""
        logits = self.reader.predict(
            list(pairs), batch_size=_BATCH, activation_fn=nn.Identity(), convert_to_tensor=True
        )
        return logits.float().tolist()

    def _own(self, part: str) -> dict[str, Tensor]:
        pairs = ((name.partition("."), tensor) for name, tensor in self._weights.items())
        return {name: tensor.half() for (owner, _, name), tensor in pairs if owner == part}

    def _adapt(self, model: Any, part: str) -> Any:
        own = {name: tensor.to(self._device) for name, tensor in self._own(part).items()}
        model.load_state_dict(merged_weights(model.state_dict(), own))
        for name, layer in list(model.requires_grad_(False).named_modules()):
            if self._precision.packed and isinstance(layer, nn.Linear) and ".layer." in name:
                model.set_submodule(name, fast_linear(layer.weight, layer.bias, self._precision))
        return model.to(self._precision.dtype).eval()
