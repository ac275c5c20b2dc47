"""BART's forward pass on packed sequences, with a mark on mentions and an embedding of the span for the decoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from genel.model.attention import Keys, Layout, attend, attend_within, group_sequences, lay_out_keys, to_device
from genel.model.pooling import starts_of_rows
from genel.model.windows import OUTSIDE, Window

_CPU_BLOCK = 1024  # rows, few enough for a feed-forward layer's to stay in the cache
Divide = Callable[[Tensor], list[np.ndarray]]  # [tokens, width] -> whether each token of each window starts a row
SelfAttention = Callable[[int, Tensor], Tensor]  # layer, [rows, 3, heads, head width] -> [rows, width]


@dataclass(frozen=True)
class Shape:
    vocabulary: int
    width: int
    positions: int
    encoder_layers: int
    encoder_heads: int
    encoder_inner: int
    activation: str
    embedding_scale: float = 1.0
    decoder_layers: int = 0
    decoder_heads: int = 0
    decoder_inner: int = 0
    condense_after: int = 0  # encoder layers; 0 never pools
    without_cross_attention: Sequence[int] = ()  # decoder layers, counted from 1


@dataclass(frozen=True)
class Encoded:
    """A batch of windows, end to end."""

    states: Tensor  # [rows, width]
    layout: Layout
    rows: np.ndarray  # [tokens]; the row that holds each


@dataclass(frozen=True)
class Memory:
    """What the decoder needs of a batch of encoded windows."""

    keys: list[Keys | None]  # by layer; None for one without cross-attention
    groups: Sequence[int]
    span_embeddings: Tensor  # [queries, width]


class Layer(nn.Module):
    def __init__(self, width: int, heads: int, inner: int, activation: str, crosses: bool) -> None:
        super().__init__()
        self.heads = heads
        self.activation = getattr(functional, activation)
        self.dropout = nn.Dropout(0.0)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)
        if crosses:
            self.cross_q = nn.Linear(width, width)
            self.cross_kv = nn.Linear(width, 2 * width)
            self.cross_out = nn.Linear(width, width)
            self.cross_norm = nn.LayerNorm(width)
        self.up = nn.Linear(width, inner)
        self.down = nn.Linear(inner, width)
        self.final_norm = nn.LayerNorm(width)

    def triples(self, states: Tensor) -> Tensor:
        return self.qkv(states).unflatten(1, (3, self.heads, -1))

    def add_attention(self, states: Tensor, attended: Tensor) -> Tensor:
        return self.norm(states + self.dropout(self.out(attended)))

    def cross_keys(self, states: Tensor, layout: Layout) -> Keys | None:
        if not hasattr(self, "cross_kv"):
            return None
        return lay_out_keys(self.cross_kv(states).unflatten(1, (2, self.heads, -1)), layout)

    def cross_attend(self, states: Tensor, layout: Layout, keys: Keys | None) -> Tensor:
        if keys is None:
            return self.cross_norm(states)
        attended = attend(self.cross_q(states).unflatten(1, (self.heads, -1)), layout, keys)
        return self.cross_norm(states + self.dropout(self.cross_out(attended)))

    def feed_forward(self, states: Tensor) -> Tensor:
        return self.final_norm(states + self.dropout(self.down(self.activation(self.up(states)))))


class Stack(nn.Module):
    def __init__(self, shape: Shape, layers: int, heads: int, inner: int, crosses: bool) -> None:
        super().__init__()
        self.positions = _embedding(shape.positions, shape.width)
        self.norm = nn.LayerNorm(shape.width)
        self.layers: Sequence[Layer] = nn.ModuleList(  # type: ignore[assignment]
            Layer(shape.width, heads, inner, shape.activation, crosses) for _ in range(layers)
        )


class Encoder(nn.Module):
    """The half that the tagger and the judge of senses use too. RoBERTa has the same form."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = _embedding(shape.vocabulary, shape.width)
        self.encoder = Stack(shape, shape.encoder_layers, shape.encoder_heads, shape.encoder_inner, crosses=False)
        self.marks = _embedding(3, shape.width, padding_idx=OUTSIDE)

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    def tensor(self, values: Sequence[int] | np.ndarray) -> Tensor:
        return to_device(np.asarray(values, np.int64), self.device)

    def read(self, windows: Sequence[Window], divide: Divide | None = None) -> Encoded:
        """Tokens are pooled around their mentions, or as `divide` says."""
        lengths = [len(window.tokens) for window in windows]
        layout, rows = self._lay_out(lengths), np.arange(sum(lengths))
        tokens = self.tensor(np.concatenate([window.tokens for window in windows]))
        marks = self.tensor(np.concatenate([window.marks for window in windows]))
        states = self._embed(self.encoder, tokens, self.tensor(counting(lengths))) + self.marks(marks)
        block = _CPU_BLOCK if self.device.type == "cpu" and not self.training else len(states)
        for number, layer in enumerate(self.encoder.layers, 1):
            attended = attend_within(layer.triples(states), layout)
            if len(states) <= block:
                states = layer.feed_forward(layer.add_attention(states, attended))
            else:
                pairs = zip(states.split(block), attended.split(block))
                states = torch.cat([layer.feed_forward(layer.add_attention(*pair)) for pair in pairs])
            if number == self.shape.condense_after:
                by_window = divide(states) if divide else list(map(starts_of_rows, windows))
                starts = np.concatenate(by_window)
                states = self._means(states, rows, np.flatnonzero(starts))
                layout, rows = self._lay_out([int(each.sum()) for each in by_window]), starts.cumsum() - 1
        return Encoded(states, layout, rows)

    def pool(self, encoded: Encoded, windows: Sequence[Window]) -> Tensor:
        """The mean of each query's tokens: [queries, width]."""
        firsts = np.cumsum([0, *(len(window.tokens) for window in windows)])
        spans = np.array([(at + q.start, q.end - q.start) for at, w in zip(firsts, windows) for q in w.queries])
        starts, lengths = spans.T
        rows = encoded.rows[np.repeat(starts, lengths) + counting(lengths)]
        return self._means(encoded.states, rows, lengths.cumsum() - lengths)

    def _means(self, states: Tensor, rows: np.ndarray, starts: np.ndarray) -> Tensor:
        return functional.embedding_bag(self.tensor(rows), states, self.tensor(starts), mode="mean")

    def _lay_out(self, lengths: Sequence[int]) -> Layout:
        return Layout(lengths, group_sequences(lengths, self.device), self.device)

    def _embed(self, stack: Stack, tokens: Tensor, positions: Tensor) -> Tensor:
        return stack.norm(self.embedding(tokens) * self.shape.embedding_scale + stack.positions(positions))


class Bart(Encoder):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.decoder = Stack(shape, shape.decoder_layers, shape.decoder_heads, shape.decoder_inner, crosses=True)
        for number, layer in enumerate(self.decoder.layers, 1):
            if number in shape.without_cross_attention:
                del layer.cross_q, layer.cross_kv, layer.cross_out
        self.head = nn.Linear(shape.width, shape.vocabulary)
        self.hint = nn.Linear(shape.width, shape.width)  # makes the span embedding; stored weights have this name

    def encode(self, windows: Sequence[Window]) -> Memory:
        """One pass over each window, whose cross-attention keys then serve all its queries and their beams."""
        encoded = self.read(windows)
        keys = [layer.cross_keys(encoded.states, encoded.layout) for layer in self.decoder.layers]
        return Memory(keys, encoded.layout.sizes, self.hint(self.pool(encoded, windows)))

    def decode(
        self,
        tokens: Tensor,
        positions: Tensor,
        span_embeddings: Tensor | float,
        memory: Memory,
        rows: Sequence[int],
        past: SelfAttention,
        keys_only: bool = False,
    ) -> Tensor:
        """The decoder's states, [rows, width]. The rows come window by window, and `rows` counts each window's.

        With `keys_only`, the pass ends as soon as `past` has seen the last layer's keys.
        """
        layout = Layout(rows, memory.groups, self.device)
        states = self._embed(self.decoder, tokens, positions) + span_embeddings
        for number, (layer, keys) in enumerate(zip(self.decoder.layers, memory.keys)):
            attended = past(number, layer.triples(states))
            if keys_only and number == len(memory.keys) - 1:
                break
            states = layer.feed_forward(layer.cross_attend(layer.add_attention(states, attended), layout, keys))
        return states

    def logits(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, [rows, vocabulary], and in float32 the log of each row's sum of their exponentials."""
        logits = self.head(states)
        if self.device.type == "cpu":
            return logits, torch.cat(list(map(_log_sum_exp, logits.split(16))))  # few enough rows to stay in the cache
        peak = logits.amax(1)  # only the sum is in float32, since a copy of all the logits would set the peak of memory
        return logits, (logits - peak[:, None]).exp_().sum(1, dtype=torch.float32).log() + peak

    def forward(self, windows: Sequence[Window], names: Sequence[Sequence[int]]) -> Tensor:
        """The log probability of one name for each query, `</s>` included: [queries]."""
        memory = self.encode(windows)
        prompts = [query.prompt for window in windows for query in window.queries]
        lengths = [len(prompt) + len(name) - 1 for prompt, name in zip(prompts, names)]
        tokens = [token for prompt, name in zip(prompts, names) for token in (*prompt, *name[:-1])]
        query, positions = np.repeat(np.arange(len(prompts)), lengths), counting(lengths)
        writing = positions >= np.array([len(prompt) - 1 for prompt in prompts])[query]
        window_of = np.repeat(np.arange(len(windows)), [len(window.queries) for window in windows])
        layout = Layout(lengths, [len(lengths)], self.device)
        states = self.decode(
            self.tensor(tokens),
            self.tensor(positions),
            # Only a prompt's last token gets the span embedding, so that a mention's repeats can share the rest.
            memory.span_embeddings.index_select(0, self.tensor(query)) * self.tensor(writing)[:, None],
            memory,
            np.bincount(window_of[query], minlength=len(windows)).tolist(),
            lambda _, triples: attend_within(triples, layout, causal=True),
        )
        logits = self.head(states.index_select(0, self.tensor(np.flatnonzero(writing))))
        scores = logits.log_softmax(1).gather(1, self.tensor(np.concatenate(names))[:, None])[:, 0].float()
        return scores.new_zeros(len(prompts)).index_add(0, self.tensor(query[writing]), scores)


def _log_sum_exp(logits: Tensor) -> Tensor:
    """Through the fused kernel of `log_softmax`, which on a CPU is far quicker than `logsumexp`."""
    return logits[:, 0] - logits.log_softmax(1, dtype=torch.float32)[:, 0]


def _embedding(rows: int, width: int, padding_idx: int | None = None) -> nn.Embedding:
    """Left empty for the checkpoint to fill: drawing random numbers on the meta device imports torch's compiler."""
    return nn.Embedding.from_pretrained(torch.empty(rows, width), padding_idx=padding_idx)


def counting(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Each packed row's place in its sequence: [2, 3] gives [0, 1, 0, 1, 2]."""
    ends = np.cumsum(lengths)
    return np.arange(ends[-1]) - np.repeat(ends - lengths, lengths)
