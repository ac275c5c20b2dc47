import os
from contextlib import suppress
from typing import Annotated

from typer import Option

from genel.cli import options
from genel.runtime.extras import needing


@options.with_linker_options
def serve(
    linking: options.LinkerOptions,
    host: Annotated[str, Option(help="The address to listen on. Anyone who can reach it may use it.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
) -> None:
    """Serve the linker over HTTP: JSON, NIF and a page to try it on."""
    with needing("server"):
        from genel.server.run import Server

    linker = linking.load()
    linker.link("Paris")  # loads the tagger, so that no request waits for it
    with suppress(KeyboardInterrupt):
        Server(linker, host, port).run()
    os._exit(0)  # a dropped job may be in the middle of a batch
