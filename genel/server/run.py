"""The HTTP server."""

import socket
from typing import override

import uvicorn

from genel.linker import Linker
from genel.server.app import make_app
from genel.server.scheduler import Scheduler

_CONNECTIONS = 512  # beyond which a request gets 503
_GRACE = 3  # seconds, for clients that are still sending or reading when the server stops


class Server(uvicorn.Server):
    def __init__(self, linker: Linker, host: str, port: int) -> None:
        self.scheduler = Scheduler(linker)
        app = make_app(self.scheduler, host)
        super().__init__(
            uvicorn.Config(
                app, host, port, access_log=False, limit_concurrency=_CONNECTIONS, timeout_graceful_shutdown=_GRACE
            )
        )

    @override
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn waits for each request's answer, so they get one first."""
        self.scheduler.close()
        await super().shutdown(sockets)
