"""Runs the service until it is told to stop, and drops clients that are too slow."""

import asyncio
import logging
import signal
import socket
import sys
from collections.abc import Callable

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from nner_jax.core.errors import InputError
from nner_jax.serving.app import create_app
from nner_jax.serving.served import Served

log = logging.getLogger(__name__)

MOST_CONNECTIONS = 512
# A client gets this long for a request or an answer, and a second more for so many bytes of it.
GRACE_SECONDS = 10
BYTES_A_SECOND = 20_000
SECONDS_TO_FINISH = 30


class WatchedConnection(H11Protocol):
    """Uvicorn's connection, with a deadline that moves as the client makes progress."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request()
        self._watch()
        if len(self.connections) > MOST_CONNECTIONS:
            idle = [
                connection
                for connection in self.connections
                if isinstance(connection, WatchedConnection) and connection._waits_for_client()
            ]
            slowest = min(idle, key=lambda connection: connection._deadline, default=self)
            slowest._drop("to make room")

    def data_received(self, data: bytes) -> None:
        self._deadline += len(data) / BYTES_A_SECOND
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._expect_request()
        super().on_response_complete()

    def _expect_request(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        self._deadline = self.loop.time() + GRACE_SECONDS + unsent / BYTES_A_SECOND

    def _waits_for_client(self) -> bool:
        is_sending = self.conn.their_state in (h11.IDLE, h11.SEND_BODY)
        return is_sending or self.transport.get_write_buffer_size() > 0

    def _watch(self) -> None:
        if self not in self.connections:
            return
        if self._waits_for_client() and self.loop.time() > self._deadline:
            self._drop("as it was too slow")
        else:
            self.loop.call_later(1, self._watch)

    def _drop(self, cause: str) -> None:
        log.warning("%s: dropped %s", self.client[0] if self.client else "-", cause)
        self.connections.discard(self)
        self.transport.abort()


def serve(load: Callable[[], Served], host: str, port: int) -> None:
    # Uvicorn takes the signal while it runs, finishes its requests, and then passes it on.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _bound(host, port) as listener:
        model = load()
        log.info("Compiling")
        model.pipeline.warm_up()
        config = uvicorn.Config(
            create_app(model),
            log_level="warning",
            http=WatchedConnection,
            ws="none",
            timeout_graceful_shutdown=SECONDS_TO_FINISH,
        )
        listener.listen()
        name = f"[{host}]" if ":" in host else host
        print(f"http://{name}:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(config).run([listener])


def _bound(host: str, port: int) -> socket.socket:
    """Takes the port at once. Connections are refused until the model is compiled."""
    try:
        addresses = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = addresses[0]
        if port > 65535:
            raise OverflowError("a port is at most 65535")
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, OverflowError, UnicodeError) as error:
        raise InputError(
            f"cannot listen on {host}:{port} ({error}). Choose another --host or --port."
        ) from error
    return listener
