"""pandas DataFrames and Hugging Face Datasets, with a document or a mention in each row."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

import pandas as pd
import pyarrow as pa

from genel.documents import Alternative, Document, Link
from genel.errors import GenelError, first_line
from genel.formats import jsonl
from genel.formats.tables.columns import Added, check_free, find_column, folded
from genel.formats.tables.parquet import added_arrays

_NUMBERS = {"start": pa.int64(), "end": pa.int64(), "score": pa.float64(), "beam_score": pa.float64()}
_ALTERNATIVE = pa.struct({name: _NUMBERS.get(name, pa.string()) for name in Alternative.__slots__})
_LINK = pa.struct(
    {name: _NUMBERS.get(name, pa.string()) for name in Link.__slots__} | {"alternatives": pa.list_(_ALTERNATIVE)}
)
_FOR_MENTION = ("link_title", "link_url", "link_score", "link_id", "link_description")
type Linking = Callable[[Iterable[Document]], Iterator[list[Link]]]


def link_table(table: Any, link: Linking, several_kbs: bool = False) -> Any:
    """Rows with `start` and `end` get `link_title`, `link_url` and so on; others get `links`."""
    is_frame = isinstance(table, pd.DataFrame)
    if not is_frame and not hasattr(table, "add_column"):
        raise GenelError(f"expected a pandas DataFrame or a datasets.Dataset, not a {type(table).__name__}")
    columns = list(table.columns if is_frame else table.column_names)
    present = set(map(folded, columns))
    by_mention = "mentions" not in present and not present.isdisjoint(("start", "end"))
    required, optional = (["start", "end"], ["candidates", "type"]) if by_mention else ([], ["mentions"])
    keys = ["text", *required, *(key for key in optional if key in present)]
    own = [columns[find_column(columns, key, "the table")] for key in keys]
    new = [*_FOR_MENTION, *["link_kb"] * several_kbs] if by_mention else ["links"]
    check_free(columns, new, "the table")
    try:
        source = pa.Table.from_pandas(table[own]) if is_frame else table.select_columns(own).with_format("arrow")[:]
    except pa.ArrowException as error:
        raise GenelError(f"a column holds values of several kinds ({first_line(error)})") from None
    rows = (row for batch in source.select(own).rename_columns(keys).to_batches(1000) for row in batch.to_pylist())
    results = link(_documents(rows, by_mention))
    if by_mention:
        added = dict(zip(new, added_arrays([Added.of(each, "") for links in results for each in links], new)))
    else:
        added = {"links": pa.array([list(map(jsonl.link_record, links)) for links in results], pa.list_(_LINK))}
    if is_frame:
        return table.assign(**{name: pd.Series(cells.to_pylist(), table.index) for name, cells in added.items()})
    for name, cells in added.items():
        table = table.add_column(name, cells)
    return table


def _documents(rows: Iterable[dict[str, Any]], by_mention: bool) -> Iterator[Document]:
    """Consecutive mentions with the same text are one document."""
    for _, group in groupby(enumerate(rows), lambda pair: pair[1]["text"] if by_mention else pair[0]):
        (number, first), *_ = members = list(group)
        spans = [{key: cell for key, cell in row.items() if key != "text"} for _, row in members]
        mentions = spans if by_mention else first.get("mentions")
        try:
            yield jsonl.parse({"text": first["text"] or "", "mentions": mentions}, number)
        except GenelError as error:
            raise GenelError(f"row {number} of the table, counting from 0: {error}") from None
