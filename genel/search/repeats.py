"""Finds the repeats of a mention that the encoder reads alike, which need only one search between them."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn.functional import normalize

from genel.model.windows import Window
from genel.search.requests import Request


def find_leaders(
    windows: Sequence[Window], requests: Sequence[Request], span_embeddings: Tensor, likeness: float
) -> list[int]:
    """For each query, the first of its window with the same prompt and request object, and a like span embedding."""
    directions = normalize(span_embeddings.float()).cpu().numpy()
    leaders: list[int] = []
    for window in windows:
        earlier: dict[tuple[int, ...], list[int]] = {}
        for query in window.queries:
            place = len(leaders)
            others = earlier.setdefault((id(requests[place]), *query.prompt), [])
            leaders.append(
                next((other for other in others if directions[other] @ directions[place] >= likeness), place)
            )
            if leaders[-1] == place:
                others.append(place)
    return leaders
