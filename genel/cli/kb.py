import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from genel.cli import options
from genel.cli.display import print_table
from genel.errors import GenelError
from genel.kb.titles import fold
from genel.runtime.progress import console
lazy from genel.inference.default_kb import open_kb
lazy from genel.kb.index import INDEX, KnowledgeBase
lazy from genel.kb.names import Kind
lazy from trie_build.own import read_entries
lazy from trie_build.update import update_index

_SHOWN = 25  # entities of a name, in a table


def kb(
    name: Annotated[str | None, Argument(help="A name, title, URL or id to look up.")] = None,
    kb: options.Kb = None,
    add: Annotated[Path | None, Option(help="A .csv, .json or .jsonl of entities to add.")] = None,
    remove: Annotated[list[str] | None, Option(help="The title, URL or id of an entity to remove.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show what an index holds, look a name up, or add and remove entities."""
    if kb is None and name and INDEX.holds(Path(name)):
        kb, name = Path(name), None
    if add or remove:
        if kb is None:
            raise GenelError("the built-in KB cannot be changed; name an index with --kb")
        entries = read_entries(add) if add else []
        new = update_index(kb, entries, remove or ())
        console.print(
            f"Added {new:,}, extended {len(entries) - new:,} and removed {len(remove or ()):,} entities in {kb}"
        )
        if name is None:
            return
    index = open_kb(kb)
    if name is None:
        facts = index.summary()
        print(json.dumps(facts) if as_json else "\n".join(f"{key:<14}{value}" for key, value in facts.items()))
        return
    found = _look_up(index, name.encode(errors="replace").decode())  # an argument need not be UTF-8
    if as_json:
        print(json.dumps(found))
    elif found:
        columns = ("title", "as", "id", "url", "description")
        print_table(columns, ([each[column] for column in columns] for each in found[:_SHOWN]))
    if not as_json and not 0 < len(found) <= _SHOWN:
        console.print(f"{len(found):,} entities have that name" + "; --json lists them all" * bool(found))


def _look_up(index: KnowledgeBase, name: str) -> list[dict[str, Any]]:
    owner = index.entity(name)
    kinds = ({} if owner is None else {owner: 0}) | index.entities_of_form(fold(name))
    return [
        {
            "title": index.title(entity),
            "as": ", ".join(str(each.name).lower() for each in Kind(kind)) or "reference",
            "id": index.id(entity),
            "url": index.url(entity),
            "page_id": index.page_id(entity),
            "description": index.description(entity),
        }
        for entity, kind in kinds.items()
    ]
