"""The tokenizer that the trie and the decoder must share."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cached_property

from tokenizers import Tokenizer

from genel.errors import GenelError
from genel.storage.hub import explaining

DEFAULT_BACKBONE = "facebook/bart-base"
_SURROGATES, _SURROGATE_COUNT = 0xD800, 0x800


class Vocabulary:
    """A BART tokenizer that reads `</s>` in a text as text, and writes every name with a leading space."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        tokenizer.encode_special_tokens = True
        tokenizer.no_truncation()
        tokenizer.no_padding()
        bos, eos = tokenizer.token_to_id("<s>"), tokenizer.token_to_id("</s>")
        if bos is None or eos is None:
            raise GenelError("the tokenizer has no <s> or </s> token; name a BART checkpoint")
        self.bos, self.eos = bos, eos

    @classmethod
    def of_backbone(cls, backbone: str) -> Vocabulary:
        from transformers import AutoTokenizer

        with loading(backbone):
            tokenizer = AutoTokenizer.from_pretrained(backbone, add_prefix_space=False).backend_tokenizer
        return cls(tokenizer)

    @cached_property
    def fingerprint(self) -> str:
        """The same for tokenizers that give the same ids, such as bart-base's and bart-large's."""
        ids = self.tokenizer.get_vocab(with_added_tokens=False)
        ids.pop("<mask>", None)  # only some checkpoints of one family have it
        return hashlib.sha256(json.dumps(sorted(ids, key=ids.__getitem__)).encode()).hexdigest()[:16]

    def encode(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def encode_names(self, names: Iterable[str]) -> list[list[int]]:
        return self.encode([" " + name for name in names])

    def decode_name(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(tokens).removeprefix(" ")


def loading(backbone: str) -> AbstractContextManager[None]:
    return explaining(
        f"cannot load {backbone}: it is no checkpoint folder, and could not be downloaded; check the name, the network "
        f"and any proxy, or fetch it elsewhere with `hf download {backbone}` and set HF_HUB_OFFLINE=1"
    )


def key_of(tokens: Iterable[int]) -> str:
    """Token ids as a marisa key, which can hold neither NUL nor a surrogate. Keys sort as their ids do."""
    return "".join([chr(token + 1 if token + 1 < _SURROGATES else token + 1 + _SURROGATE_COUNT) for token in tokens])


def tokens_of(key: str) -> list[int]:
    return [point - 1 if point < _SURROGATES else point - 1 - _SURROGATE_COUNT for point in map(ord, key)]
