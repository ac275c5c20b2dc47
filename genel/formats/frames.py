"""pandas DataFrames and Hugging Face Datasets, with a document or a mention in each row."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

import pandas as pd
import pyarrow as pa

from genel.documents import Document, Link
from genel.errors import GenelError, first_line
from genel.formats import jsonl

_ENTITY = [("title", pa.string()), ("url", pa.string()), ("score", pa.float64())]
_LINK = pa.struct(
    [
        ("start", pa.int64()),
        ("end", pa.int64()),
        *_ENTITY,
        ("alternatives", pa.list_(pa.struct(_ENTITY))),
        ("beam_score", pa.float64()),
        ("type", pa.string()),
        ("entity_id", pa.string()),
    ]
)
_OF_MENTION = ("start", "end", "candidates")
_FOR_MENTION = {"link_title": "title", "link_url": "url", "link_score": "score", "link_id": "entity_id"}
Linking = Callable[[Iterable[Document]], Iterator[list[Link]]]


def link_table(table: Any, link: Linking) -> Any:
    """Rows with `start` and `end` get `link_title`, `link_url`, `link_score` and `link_id`; others get `links`."""
    is_frame = isinstance(table, pd.DataFrame)
    if not is_frame and not hasattr(table, "add_column"):
        raise GenelError(f"expected a pandas DataFrame or a datasets.Dataset, not a {type(table).__name__}")
    columns = list(table.columns if is_frame else table.column_names)
    names = {key: name for name in columns if (key := str(name).strip().lower()) in ("text", "mentions", *_OF_MENTION)}
    by_mention = "mentions" not in names and not names.keys().isdisjoint(("start", "end"))
    if missing := [key for key in ("text", "start", "end")[: 3 if by_mention else 1] if key not in names]:
        raise GenelError(f"the table has no column {missing[0]}")
    if taken := [name for name in (_FOR_MENTION if by_mention else ["links"]) if name in columns]:
        raise GenelError(f"the table already has a column {taken[0]}; rename or drop it")
    try:
        own = list(names.values())
        source = pa.Table.from_pandas(table[own]) if is_frame else table.select_columns(own).with_format("arrow")[:]
    except pa.ArrowException as error:
        raise GenelError(f"a column holds values of several kinds ({first_line(error)})") from None
    batches = source.select(own).rename_columns(list(names)).to_batches(1000)
    rows = (row for batch in batches for row in batch.to_pylist())
    records = (list(map(jsonl.link_record, links)) for links in link(_documents(rows, by_mention)))
    if by_mention:
        links = pa.array([record for own in records for record in own], _LINK)
        added = {name: links.field(key) for name, key in _FOR_MENTION.items()}
    else:
        added = {"links": pa.array(list(records), pa.list_(_LINK))}
    if is_frame:
        return table.assign(**{name: pd.Series(cells.to_pylist(), table.index) for name, cells in added.items()})
    for name, cells in added.items():
        table = table.add_column(name, cells)
    return table


def _documents(rows: Iterable[dict[str, Any]], by_mention: bool) -> Iterator[Document]:
    """Consecutive mentions with the same text are one document."""
    for _, group in groupby(enumerate(rows), lambda pair: pair[1]["text"] if by_mention else pair[0]):
        (number, first), *_ = members = list(group)
        mentions = [row for _, row in members] if by_mention else first.get("mentions")
        try:
            yield jsonl.parse({"text": first["text"] or "", "mentions": mentions}, number)
        except GenelError as error:
            raise GenelError(f"row {number} of the table, counting from 0: {error}") from None
