import json
from typing import Annotated

from typer import Argument

from genel.cli import options
from genel.cli.display import print_links, print_marked
from genel.documents import LinkedDocument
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
    print_links(document.text, links)
