"""Listening for requests, on a thread of its own."""

import asyncio
import ipaddress
import os
import socket
import threading
from dataclasses import dataclass
from typing import Any, Self

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from trilume.core.errors import InputError
from trilume.core.server import limits
from trilume.core.server.application import application
from trilume.core.server.certificates import server_context
from trilume.core.server.owner import Owner

_GRACE_S = 3
# An entrance asks every two seconds, so its connection stays.
_KEEP_ALIVE_S = 5


@dataclass(frozen=True)
class Listening:
    """Where and how a server listens. Port 0 is any free one."""

    host: str = "127.0.0.1"
    port: int = limits.DEFAULT_PORT
    tls: bool = False
    """Use TLS on loopback too, as an entrance on the same computer needs."""

    @property
    def encrypted(self) -> bool:
        """Nothing turns TLS off for an address that other computers can reach."""
        try:
            loopback = self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            loopback = False
        return self.tls or not loopback


class _Connection(H11Protocol):
    """uvicorn waits for a request's headers for ever, so idle connections could use up the process's files."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        addresses = [each.client[0] for each in self.connections if isinstance(each, _Connection) and each.client]
        if self.client and addresses.count(self.client[0]) > limits.CONNECTIONS_AN_ADDRESS:
            transport.abort()
        self._check: asyncio.TimerHandle = self.loop.call_later(limits.HEADERS_S, self._drop_if_idle, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._check.cancel()
        super().connection_lost(exc)

    def _drop_if_idle(self, answered: Any) -> None:
        """`answered` is the request that had been answered already at the last check."""
        if self.cycle is answered:
            self.transport.abort()
        else:
            done = self.cycle if self.cycle.response_complete else None
            self._check = self.loop.call_later(limits.HEADERS_S, self._drop_if_idle, done)


class Server:
    """It listens from when it is made until it is closed. Raises `InputError` if the address cannot be had."""

    def __init__(self, owner: Owner, listening: Listening = Listening()) -> None:
        tls = server_context(owner.gallery) if listening.encrypted else None
        self._app = application(owner)
        config = uvicorn.Config(
            self._app,
            http=_Connection,
            ws="none",
            lifespan="off",
            ssl_context_factory=(lambda *_: tls) if tls else None,
            # A request's path and query can hold a name, and no name goes to a log.
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            headers=[("Cache-Control", "no-store"), ("X-Content-Type-Options", "nosniff")],
            timeout_keep_alive=_KEEP_ALIVE_S,
            timeout_graceful_shutdown=_GRACE_S,
        )
        config.load()
        listener = _listener(listening)
        host, port = listener.getsockname()[:2]
        host = (
            socket.gethostname() if ipaddress.ip_address(host).is_unspecified else f"[{host}]" if ":" in host else host
        )
        self.address = f"{'https' if tls else 'http'}://{host}:{port}"
        self._server = uvicorn.Server(config)
        self.thread = threading.Thread(target=self._server.run, args=[[listener]], name="trilume-server", daemon=True)
        self.thread.start()

    def close(self) -> None:
        """Stop listening, and give the requests under way a few seconds to end."""
        self._app.state.stopping = self._server.should_exit = True
        self.thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _listener(listening: Listening) -> socket.socket:
    host = "127.0.0.1" if listening.host == "localhost" else listening.host
    try:
        listener = socket.create_server(
            (host, listening.port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "this computer has no such address"
        raise InputError(f"cannot listen on {host}, port {listening.port}: {cause}") from error
    # Or an answer's body would wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
