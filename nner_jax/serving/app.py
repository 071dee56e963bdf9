"""The routes. docs/serving.md describes them."""

import asyncio
import contextlib
import json
import logging
import secrets
from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from nner_jax.config.validation import Decoding
from nner_jax.document import Document
from nner_jax.errors import InputError, brief, suggest
from nner_jax.finder import Finder
from nner_jax.formats.fields import Record
from nner_jax.formats.jsonl import to_record
from nner_jax.reports.pages import render
from nner_jax.serving.batcher import TURN_CHARACTERS, Batcher, BusyError
from nner_jax.serving.label_studio import read_project
from nner_jax.serving.monitoring import Metrics, Monitored

log = logging.getLogger(__name__)

MOST_BYTES = 2_000_000
MOST_TEXTS = 10_000
# Label Studio sends a whole project at once. Few bodies over `MOST_BYTES` are held at a time.
MOST_TASK_BYTES, MOST_LARGE_BODIES = 64_000_000, 3
RETRY_SECONDS = 5
CLIENT_GONE = 499  # As nginx logs it.
_EXAMPLES = {  # By a label that the model has.
    "PERSON": "Tim Cook visited the University of Texas in May 2019.",
    "Disease": "Tamoxifen blocks the estrogen receptor in human breast cancer cells.",
    "cell_type": "The IL-2 gene is active in T cells.",
}
LOWEST_THRESHOLD = 0.01  # Below it nearly every span passes, and one request could fill the memory.
_KEYS = ("texts", "threshold", "overlap")


def create_app(model: Finder, version: str) -> FastAPI:
    app = FastAPI(openapi_url=None)  # Its pages would load scripts from the internet.
    batcher, large_bodies = Batcher(model), asyncio.Semaphore(MOST_LARGE_BODIES)
    metrics = Metrics(batcher.waiting)
    app.add_middleware(Monitored, metrics=metrics)

    async def find(request: Request, documents: list[Document], asked: Decoding) -> list[Document]:
        """The body has been read, so the next message says that the client has gone."""
        work = asyncio.ensure_future(batcher.predict(documents, asked))
        gone = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise ClientDisconnect
            found = work.result()
        finally:
            work.cancel()
            gone.cancel()
        metrics.characters.inc(sum(len(document.text) for document in documents))
        return found

    async def predict(request: Request) -> list[Document]:
        body = await _body(request)
        return await find(request, _documents(body), _options(body))

    @app.post("/v1/entities")
    async def entities(request: Request) -> Response:
        found = await predict(request)
        return await _aside(found, lambda: _json({"documents": list(map(to_record, found))}))

    @app.get("/metrics")
    async def report_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/health")
    async def health() -> Response:
        return _json({"status": "UP", "model_version": version})

    @app.get("/")
    async def page() -> Response:
        example = " ".join(text for label, text in _EXAMPLES.items() if label in model.labels)
        return _html("serve.html", nonce=secrets.token_urlsafe(), model=model, example=example)

    @app.post("/view")
    async def view(request: Request) -> Response:
        found = await predict(request)
        return await _aside(found, lambda: _html("view.html", documents=found))

    @app.post("/setup")
    async def set_up(request: Request) -> Response:
        project = read_project((await _body(request)).get("schema"), model.labels)
        if absent := [label for label in model.labels if label not in project.labels]:
            log.warning("The project lacks these labels, and gets none: %s", ", ".join(absent))
        return _json({"model_version": version})

    @app.post("/predict")
    async def predict_tasks(request: Request) -> Response:
        is_large = int(request.headers.get("content-length", MOST_TASK_BYTES)) > MOST_BYTES
        if is_large and large_bodies.locked():
            raise BusyError
        async with large_bodies if is_large else contextlib.nullcontext():
            body = await _body(request, MOST_TASK_BYTES)
            project = read_project(body.get("label_config"), model.labels)
            found = await find(request, project.documents(body.pop("tasks", None)), Decoding())
        results = (project.prediction(each, version) for each in found)
        return await _aside(found, lambda: _json({"results": list(results)}))

    @app.post("/webhook")
    @app.post("/train")
    async def decline_training() -> Response:
        return _json({"status": "This server does not train. Export, and run nner-jax train."})

    @app.exception_handler(InputError)
    @app.exception_handler(BusyError)
    @app.exception_handler(ClientDisconnect)
    @app.exception_handler(HTTPException)
    async def refuse(request: Request, error: Exception) -> Response:
        status, cause = _refusal(error)
        request.scope["refusal"] = cause
        response = _json({"error": cause}, status)
        if isinstance(error, BusyError):
            response.headers["Retry-After"] = str(RETRY_SECONDS)
        return response

    return app


def _refusal(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, BusyError):
        return 503, f"too much is waiting. Try again in {RETRY_SECONDS} seconds."
    if isinstance(error, ClientDisconnect):
        return CLIENT_GONE, "the client has gone."
    return 400, str(error)


async def _aside(found: list[Document], answer: Callable[[], Response]) -> Response:
    """Writing a long answer would hold up every other connection."""
    is_long = sum(len(document.text) for document in found) > TURN_CHARACTERS
    return await asyncio.to_thread(answer) if is_long else answer()


async def _body(request: Request, most: int = MOST_BYTES) -> Record:
    too_large = HTTPException(413, f"a request may have at most {most:,} bytes. Split it.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    content = bytearray()
    try:
        async for chunk in request.stream():
            content += chunk
            if len(content) > most:
                raise too_large
        body = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the body is not valid JSON ({error}).") from None
    if not isinstance(body, dict):
        raise InputError(f'the body is {brief(body)}, but must be like {{"texts": ["..."]}}.')
    return body


def _documents(body: Record) -> list[Document]:
    for key in body.keys() - _KEYS:
        raise InputError(f"unknown key {brief(key)}. {suggest(key[:20], _KEYS)}")
    if not isinstance(texts := body.get("texts"), list):
        raise InputError(f'"texts" is {brief(texts)}, but must be a list of strings.')
    if len(texts) > MOST_TEXTS:
        raise HTTPException(413, f"a request may have at most {MOST_TEXTS:,} texts. Split it.")
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"texts[{index}] is {brief(text)}, but must be a string.")
    return [Document(text, id=str(number)) for number, text in enumerate(texts, start=1)]


def _options(body: Record) -> Decoding:
    asked = Decoding(threshold := body.get("threshold"), body.get("overlap"))
    if threshold is not None and threshold < LOWEST_THRESHOLD:
        raise InputError(f"threshold is {threshold}, but must be at least {LOWEST_THRESHOLD} here.")
    return asked


def _json(content: Record, status: int = 200) -> Response:
    return Response(json.dumps(content), status, media_type="application/json")


def _html(template: str, **values: Any) -> Response:
    return HTMLResponse("".join(render(template, **values)).encode(errors="replace"))
