import json
from typing import Annotated

from typer import Argument

from genel.cli import options
from genel.cli.display import print_marked, print_table
from genel.documents import LinkedDocument
from genel.kb.titles import NOT_FOUND
from genel.runtime.progress import console
lazy from genel.formats import brackets, jsonl


@options.with_linker_options
def link(
    text: Annotated[str, Argument(help="A text. Mentions in double square brackets are linked; else all names.")],
    linking: options.LinkerOptions,
    as_json: options.Json = False,
) -> None:
    """Link the mentions of one text."""
    document = brackets.parse(text)
    linker = linking.load()
    (links,) = linker.link_documents([document])
    if as_json:
        print(json.dumps(jsonl.record_of(LinkedDocument(document, tuple(links)))))
        return
    if not links:
        console.print("Found no mention. To link other words, put them in double brackets: [[like this]].")
        return
    if document.raw:
        print_marked(document.text, links)
    rows = []
    for each in links:
        others = (f"{other.title} ({other.score:.2f})" for other in each.alternatives if other.title != each.title)
        words = " ".join(document.text[each.start : each.end].split())
        rows.append((words, each.title or NOT_FOUND, f"{each.score:.2f}", each.url, next(others, None)))
    print_table(("Mention", "Entity", "Score", "URL", "Runner-up"), rows)
