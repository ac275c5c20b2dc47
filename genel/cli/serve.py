from typing import Annotated

from typer import Option

from genel.cli import options
from genel.runtime.extras import needing

_CONNECTIONS = 512  # beyond which a request gets 503


@options.with_linker_options
def serve(
    linking: options.LinkerOptions,
    host: Annotated[str, Option(help="The address to listen on. Anyone who can reach it may use it.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
) -> None:
    """Serve the linker over HTTP: JSON, NIF and a page to try it on."""
    with needing("server"):
        import uvicorn

        from genel.server.app import make_app

    linker = linking.load()
    linker.link("Paris")  # loads the tagger, so that no request waits for it
    uvicorn.run(make_app(linker, host), host=host, port=port, access_log=False, limit_concurrency=_CONNECTIONS)
