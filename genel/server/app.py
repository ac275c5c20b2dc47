"""The routes."""

import asyncio
import io
import json
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect

from genel import __version__
from genel.documents import Document, LinkedDocument
from genel.errors import GenelError
from genel.formats import brackets, jsonl, nif
from genel.formats.text import write_record
from genel.kb.titles import web_address
from genel.server.limits import LIMITS, check_size, limit_body
from genel.server.scheduler import Job, Scheduler, UnavailableError
from genel.server.schemas import DocumentIn, DocumentOut, Find

_LOOPBACK = ["127.0.0.1", "localhost", "::1", "[::1]"]
_HERE = Path(__file__).parent
_POLICY = {"Content-Security-Policy": "default-src 'self'; style-src 'unsafe-inline'; img-src data:"}
_TURTLE = "application/x-turtle"
_PROGRESS_INTERVAL = 0.5  # seconds
_REFUSALS: dict[int | str, dict[str, Any]] = {
    413: {"description": f"Over {' or '.join(f'{count:,} {unit}' for unit, count in LIMITS.items())}."},
    503: {"description": "Too much work is waiting, or the server is stopping; try again after Retry-After seconds."},
}


def make_app(scheduler: Scheduler, host: str = "127.0.0.1") -> FastAPI:
    app = FastAPI(title="genel", version=__version__, redoc_url=None)
    app.add_middleware(limit_body)
    if host in _LOOPBACK:  # or a web page could reach it under a name of its own
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=_LOOPBACK)
    for kind in (GenelError, RequestValidationError, UnavailableError, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)

    def submit(documents: list[Document], find: str | None) -> Job:
        check_size(documents)
        return scheduler.submit([replace(document, find=find) for document in documents] if find else documents)

    @app.post("/link", response_model=DocumentOut | list[DocumentOut], responses=_REFUSALS)
    async def link_json(request: Request, body: DocumentIn | list[DocumentIn], find: Find = None) -> Response:
        """Link a document, or a list of them."""
        records = (each.model_dump(exclude_unset=True) for each in (body if isinstance(body, list) else [body]))
        job = submit(await run_in_threadpool(lambda: list(jsonl.coerce(records))), find)
        results = await _results(job, request)
        answers = await run_in_threadpool(lambda: list(map(jsonl.record_of, results)))
        await run_in_threadpool(write_record, answers if isinstance(body, list) else answers[0], text := io.StringIO())
        return Response(text.getvalue(), media_type="application/json")

    turtle = {"requestBody": {"required": True, "content": {_TURTLE: {"schema": {"type": "string"}}}}}

    @app.post("/nif", response_class=Response, responses=_REFUSALS, openapi_extra=turtle)
    async def link_nif(request: Request, find: Find = None) -> Response:
        """Link the phrases of NIF in Turtle, as GERBIL sends it. In a context with none, they are found."""
        try:
            job = submit(await run_in_threadpool(nif.parse, (await request.body()).decode("utf-8-sig")), find)
        except UnicodeDecodeError:
            raise GenelError("the body is not UTF-8") from None
        await run_in_threadpool(nif.write, await _results(job, request), text := io.StringIO())
        return Response(text.getvalue(), media_type=f"{_TURTLE}; charset=utf-8")

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """`load` is the share of the queue that is taken, and `find` what a request finds by default."""
        linker = scheduler.linker
        entities, find = sum(len(kb) - len(kb.hidden) for kb in linker.kbs), linker.arguments["find"].lower()
        return {"status": "ok", "entities": entities, "load": scheduler.load, "find": find}

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(_HERE / "page.html", headers=_POLICY)

    @app.get("/page.js", include_in_schema=False)
    def script() -> Response:
        return FileResponse(_HERE / "page.js")

    @app.post("/page/link", include_in_schema=False)
    def link_marked(text: Annotated[str, Body(embed=True)], find: Find = None) -> Response:
        """Link a text with double brackets, as `genel link` does."""
        job = submit([brackets.parse(text)], find)
        return StreamingResponse(_progress_and_answer(job), media_type="application/jsonl")

    return app


def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, UnavailableError):
        return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "5"})
    if isinstance(error, RequestValidationError):  # FastAPI's answer repeats the input, which may not be encodable
        details = [{key: each[key] for key in ("loc", "msg", "type")} for each in error.errors()]
        return JSONResponse({"detail": details}, 422)
    return JSONResponse({"detail": str(error)}, 422)


async def _results(job: Job, request: Request) -> list[LinkedDocument]:
    """The job is dropped if its client leaves."""
    answer, leaving = asyncio.wrap_future(job.links), asyncio.ensure_future(request.receive())
    either: list[asyncio.Future[Any]] = [answer, leaving]
    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    leaving.cancel()
    if answer.cancel():
        raise ClientDisconnect
    return [LinkedDocument(document, tuple(links)) for document, links in zip(job.documents, answer.result())]


async def _progress_and_answer(job: Job) -> AsyncIterator[str]:
    """Lines of JSON. Starlette cancels this if the client leaves."""
    answer = asyncio.wrap_future(job.links)
    try:
        while not (await asyncio.wait([answer], timeout=_PROGRESS_INTERVAL))[0]:
            yield json.dumps({"progress": job.progress}) + "\n"
        record = jsonl.record_of(LinkedDocument(job.documents[0], tuple(answer.result()[0])))
    except (GenelError, UnavailableError) as error:
        yield json.dumps({"detail": str(error)}) + "\n"
    else:
        for each in (each for link in record["mentions"] for each in (link, *link["alternatives"])):
            each["url"] = web_address(each["title"], each["url"])
        yield json.dumps(record) + "\n"
    finally:
        answer.cancel()
