"""Runs the service until it is told to stop."""

import logging
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn

from nner_jax.errors import InputError
from nner_jax.finder import Finder
from nner_jax.formats.tool_writing import MODEL_VERSION
from nner_jax.serving.app import create_app
from nner_jax.serving.connections import WatchedConnection

log = logging.getLogger(__name__)

SECONDS_TO_FINISH = 30


def serve(load: Callable[[], Finder], host: str, port: int) -> None:
    # Uvicorn takes the signal while it runs, finishes its requests, and then passes it on.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _bound(host, port) as listener:
        model = load()
        log.info("Compiling")
        model.warm_up()
        version = f"{MODEL_VERSION}-{model.fingerprint()}"
        config = uvicorn.Config(
            create_app(model, version),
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
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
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
