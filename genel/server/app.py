"""The routes."""

import asyncio
import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from genel import __version__
from genel.documents import Document, LinkedDocument
from genel.errors import GenelError
from genel.formats import jsonl, nif
from genel.linker import Linker
from genel.server.batcher import Batcher, OverloadedError, TooLargeError
from genel.server.schemas import DocumentIn, DocumentOut

MAX_BODY = 1_000_000  # bytes
_LOOPBACK = ["127.0.0.1", "localhost", "::1", "[::1]"]
_HERE = Path(__file__).parent
_POLICY = {"Content-Security-Policy": "default-src 'self'; style-src 'unsafe-inline'; img-src data:"}
_TURTLE = "application/x-turtle"
_REFUSALS: dict[int | str, dict[str, Any]] = {
    413: {"description": f"The body has over {MAX_BODY:,} bytes, or is more work than the queue holds."},
    503: {"description": "Too much work is waiting; try again after Retry-After seconds."},
}


def make_app(linker: Linker, host: str = "127.0.0.1") -> FastAPI:
    batcher = Batcher(linker)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        batcher.close()

    app = FastAPI(title="genel", version=__version__, lifespan=lifespan, redoc_url=None)
    app.state.batcher = batcher
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY)
    if host in _LOOPBACK:  # or a web page could reach it under a name of its own
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=_LOOPBACK)

    @app.exception_handler(GenelError)
    def refuse(_: Request, error: GenelError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(RequestValidationError)
    def explain(_: Request, error: RequestValidationError) -> Response:
        """FastAPI's own answer repeats the input, which may not be text that can be encoded."""
        return JSONResponse(
            {"detail": [{key: each[key] for key in ("loc", "msg", "type")} for each in error.errors()]}, 422
        )

    async def link(documents: list[Document]) -> list[LinkedDocument]:
        try:
            links = await asyncio.wrap_future(batcher.submit(documents))
        except TooLargeError:
            raise HTTPException(413, "too much text or too many mentions for one request; split it") from None
        except OverloadedError:
            raise HTTPException(503, "too much work is waiting", {"Retry-After": "5"}) from None
        return [LinkedDocument(document, tuple(own)) for document, own in zip(documents, links)]

    @app.post("/link", response_model=DocumentOut | list[DocumentOut], responses=_REFUSALS)
    async def link_json(body: DocumentIn | list[DocumentIn]) -> Response:
        """Link a document, or a list of them."""
        documents = jsonl.coerce(each.model_dump() for each in (body if isinstance(body, list) else [body]))
        records = list(map(jsonl.record_of, await link(list(documents))))
        return JSONResponse(records if isinstance(body, list) else records[0])

    turtle = {"requestBody": {"required": True, "content": {_TURTLE: {"schema": {"type": "string"}}}}}

    @app.post("/nif", response_class=Response, responses=_REFUSALS, openapi_extra=turtle)
    async def link_nif(request: Request) -> Response:
        """Link the phrases of NIF in Turtle, as GERBIL sends it. In a context with none, the names are found."""
        try:
            documents = await run_in_threadpool(nif.parse, (await request.body()).decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise GenelError("the body is not UTF-8") from None
        await run_in_threadpool(nif.write, await link(documents), text := io.StringIO())
        return Response(text.getvalue(), media_type=f"{_TURTLE}; charset=utf-8")

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """`load` is the share of the queue that is taken."""
        kb = batcher.linker.kb
        return {"status": "ok", "entities": len(kb) - len(kb.hidden), "load": batcher.waiting / batcher.capacity}

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(_HERE / "page.html", headers=_POLICY)

    @app.get("/page.js", include_in_schema=False)
    def script() -> Response:
        return FileResponse(_HERE / "page.js")

    return app
