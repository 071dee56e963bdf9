"""A log line and metrics for each request. Neither holds any of its text."""

import logging
import re
import time
from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger(__name__)

_VALUE = re.compile(r"(?s) is .*, but(?= must)|(?<=key|lap|ad:|bel|mes) ['\"[{].*|(?<=JSON) \(.*")


class Metrics:
    def __init__(self, waiting: Callable[[], int]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("nner_requests", "Requests", ["route", "status"], registry=registry)
        self.seconds = Histogram("nner_request_seconds", "Time taken", ["route"], registry=registry)
        self.characters = Counter("nner_characters", "Text answered", registry=registry)
        gauge = Gauge("nner_waiting_requests", "Not yet begun", registry=registry)
        gauge.set_function(waiting)


class Monitored:
    """Middleware. A handler leaves the cause of a refusal in the scope, as "refusal"."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()
        status = 500

        async def noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noted)
        finally:
            seconds = time.perf_counter() - started
            route = getattr(scope.get("route"), "path", "other")  # A path itself could be any text.
            self._metrics.requests.labels(route, status).inc()
            self._metrics.seconds.labels(route).observe(seconds)
            cause = f": {_VALUE.sub('', scope['refusal'])}" if "refusal" in scope else ""
            client = scope["client"][0] if scope.get("client") else "-"
            method = scope["method"][:10]
            say = log.info if status < 400 else log.warning
            say("%s %s %s %d %.0f ms%s", client, method, route, status, 1000 * seconds, cause)
