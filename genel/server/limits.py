"""How much one request may hold."""

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from genel.documents import Document

LIMITS = {"bytes": 1_000_000, "characters of text": 640_000, "marked mentions": 20_000}


def check_size(documents: list[Document]) -> None:
    _check("characters of text", sum(len(document.text) for document in documents))
    _check("marked mentions", sum(len(document.mentions) for document in documents))


def limit_body(app: ASGIApp) -> ASGIApp:
    """A middleware. Starlette's own does not say what the limit is."""

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def counting() -> Message:
            nonlocal size
            message = await receive()
            _check("bytes", size := size + len(message.get("body", b"")))
            return message

        await app(scope, counting, send)

    return limited


def _check(unit: str, count: int) -> None:
    if count > LIMITS[unit]:
        raise HTTPException(413, f"a request may hold at most {LIMITS[unit]:,} {unit}; split it")
