from typing import Annotated

from typer import Option

from genel.cli import options
from genel.runtime.extras import needing

_CONNECTIONS = 512  # beyond which a request gets 503


def serve(
    kb: options.Kb = None,
    model: options.Model = None,
    tagger: options.Tagger = "entities",
    host: Annotated[str, Option(help="The address to listen on. Anyone who can reach it may use it.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    threshold: options.Threshold = None,
    no_ranker: options.NoRanker = False,
    beams: options.Beams = 5,
    top_k: options.TopK = 5,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
) -> None:
    """Serve the linker over HTTP: JSON, NIF and a page to try it on."""
    with needing("server"):
        import uvicorn

        from genel.server.app import make_app

    settings = {"tagger": tagger, "beams": beams, "top_k": top_k, "device": device, "precision": precision}
    linker = options.load_linker(model, kb, threshold=threshold or "open", ranker=not no_ranker, **settings)
    linker.link("Paris")  # loads the tagger, so that no request waits for it
    uvicorn.run(make_app(linker, host), host=host, port=port, access_log=False, limit_concurrency=_CONNECTIONS)
