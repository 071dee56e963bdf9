"""Drops the connections whose clients send or read nothing, or too slowly."""

import asyncio
import logging

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

log = logging.getLogger(__name__)

MOST_CONNECTIONS = 512
# A client gets this long for a request or an answer, and a second more for so many bytes of it.
GRACE_SECONDS, BYTES_A_SECOND = 10, 20_000


class WatchedConnection(H11Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request()
        self._watch()
        if len(self.connections) > MOST_CONNECTIONS:
            others = (x for x in self.connections if isinstance(x, WatchedConnection))
            idle = [each for each in others if each._waits_for_client()]
            min(idle, key=lambda each: each._deadline, default=self)._drop("to make room")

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
