"""Turns items into entities: one for each final title or each own entity, numbered by falling popularity."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genel.errors import GenelError
from genel.kb.entities import Page
from genel.kb.titles import unqualified
from trie_build.columns import distinct, inverse, map_text, mask, places_in, starts_of
from trie_build.redirects import final_targets
from trie_build.sources import Sources

# A page about a name, like a list of those who bear it, is seldom what a mention of that name means.
_ABOUT_A_NAME = (
    r"^(?i:(Wiki[mp]edia )?disambiguation page|(sur|family |((fe)?male |unisex )?given )name$|(sur)?name list$)"
    r"|^[Nn]ickname (for|of) [A-Z]"
)


@dataclass(frozen=True)
class Entities:
    titles: pa.Array  # [entities]
    descriptions: pa.Array  # [entities]
    popularity: np.ndarray  # [entities]
    references: dict[str, pa.Array]  # [entities]
    page_ids: np.ndarray | None  # [entities]
    of_item: np.ndarray  # [items]; -1 for an item with no title
    redirects: pa.Array  # the titles that lead to an entity of another title
    of_redirect: np.ndarray
    dead_redirects: int


def resolve_entities(sources: Sources) -> Entities:
    named = pa.concat_arrays([sources.titles, sources.redirect_sources, sources.redirect_targets])
    pages, places = (named, np.arange(len(named))) if sources.own else distinct(named)
    items, redirects = len(sources.titles), len(sources.redirect_sources)
    item_page, source_page, target_page = np.split(places, [items, items + redirects])
    titled = np.flatnonzero(pc.binary_length(sources.titles).to_numpy())
    if not len(titled):
        raise GenelError("the source holds no titles")
    is_item = np.zeros(len(pages), bool)
    is_item[item_page[titled]] = True
    ends = final_targets(source_page, target_page, is_item)

    # Of the items that end at one page, the one that bears its title speaks for it.
    titled = titled[np.argsort(ends[item_page[titled]] != item_page[titled], kind="stable")]
    entity_page, first, owner = np.unique(ends[item_page[titled]], return_index=True, return_inverse=True)
    weights = sources.popularity
    if weights is None:
        weights = np.bincount(sources.statements.ravel(), minlength=items)
    popularity = np.bincount(owner, weights[titled])
    order = np.argsort(-popularity, kind="stable")

    page_entity = np.full(len(pages) + 1, -1, np.int32)  # the extra place answers for -1
    page_entity[entity_page] = inverse(order)
    leads_to = page_entity[ends]
    moved = ends != np.arange(len(pages))
    live = moved & (leads_to >= 0)
    speaker = titled[first][order]
    return Entities(
        titles=pages.take(entity_page[order]),
        descriptions=sources.descriptions.take(speaker),
        popularity=popularity[order],
        references={kind: column.take(speaker) for kind, column in sources.references.items()},
        page_ids=None if sources.page_ids is None else (sources.page_ids * ~moved[item_page])[speaker],
        of_item=leads_to[item_page],
        redirects=pages.filter(live),
        of_redirect=leads_to[live],
        dead_redirects=int((moved & ~live).sum()),
    )


def prominence(popularity: np.ndarray) -> np.ndarray:
    """Minus the log of the share of entities that are at least as popular: the same scale on any KB."""
    as_popular = np.searchsorted(-popularity, -popularity, side="right")
    return np.log(len(popularity) / as_popular).astype(np.float16)


def page_arrays(entities: Entities) -> dict[str, np.ndarray]:
    """Which pages are, or look like, disambiguation pages."""
    titles, count = entities.titles, len(entities.titles)
    qualified = np.flatnonzero(mask(pc.ends_with(titles, ")")))
    bare = places_in(map_text(unqualified, titles.take(qualified)), titles)
    paired = (bare >= 0) & (bare != qualified)
    qualified, bare = qualified[paired], bare[paired]
    flagged = mask(pc.ends_with(titles, " (disambiguation)")) | mask(
        pc.match_substring_regex(entities.descriptions, _ABOUT_A_NAME)
    )
    primary, overshadowed = np.zeros((2, count), bool)
    primary[bare[flagged[qualified]]] = True
    overshadowed[bare[entities.popularity[qualified] > entities.popularity[bare]]] = True
    overshadowed &= ~primary & (pc.binary_length(entities.descriptions).to_numpy() == 0)
    page = flagged * int(Page.DISAMBIGUATION) + primary * int(Page.PRIMARY) + overshadowed * int(Page.OVERSHADOWED)
    siblings = np.bincount(bare[~flagged[qualified]], minlength=count).clip(max=255)
    return {"page": page.astype(np.uint8), "siblings": siblings.astype(np.uint8)}


def description_arrays(descriptions: pa.Array) -> dict[str, np.ndarray]:
    starts = starts_of(pc.binary_length(descriptions).to_numpy())
    text = np.frombuffer(descriptions.buffers()[2] or b"", np.uint8, count=starts[-1])
    return {"description_start": starts, "description": text}


def neighbour_arrays(statements: np.ndarray, entities: Entities) -> dict[str, np.ndarray]:
    """The statements as a graph with no direction, no properties and no loops."""
    one, other = entities.of_item[statements]
    kept = (one != other) & (one >= 0) & (other >= 0)
    one, other = one[kept].astype(np.int64), other[kept].astype(np.int64)
    edges = np.concatenate([one << 32 | other, other << 32 | one])
    edges.sort()
    edges = edges[np.diff(edges, prepend=-1) != 0]
    starts = starts_of(np.bincount(edges >> 32, minlength=len(entities.titles)))
    return {"neighbour_start": starts, "neighbour": edges.astype(np.int32)}
