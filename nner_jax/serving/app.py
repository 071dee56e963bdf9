"""The routes. docs/serving.md describes them."""

import asyncio
import contextlib
import json
import logging
import secrets
from collections.abc import Callable
from typing import TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.formats.fields import Record
from nner_jax.formats.jsonl import to_record
from nner_jax.pipeline import Options
from nner_jax.reports.pages import render
from nner_jax.serving.batcher import TURN_CHARACTERS, Batcher, BusyError
from nner_jax.serving.label_studio import Project, read_project
from nner_jax.serving.monitoring import Metrics, Monitored
from nner_jax.serving.requests import MOST_BYTES, documents_in, options_in, read_body
from nner_jax.serving.served import Served

log = logging.getLogger(__name__)

# Label Studio sends a whole project at once. Few bodies over `MOST_BYTES` are held at a time.
MOST_TASK_BYTES = 64_000_000
MOST_LARGE_BODIES = 3
T = TypeVar("T")
RETRY_SECONDS = 5
CLIENT_GONE = 499  # As nginx logs it.
_GENERAL_EXAMPLE = "Tim Cook visited the University of Texas in May 2019."
_EXAMPLES = {  # By a label that the model has.
    "PERSON": _GENERAL_EXAMPLE,
    "Disease": "Tamoxifen blocks the estrogen receptor in human breast cancer cells.",
    "cell_type": "The IL-2 gene is active in T cells.",
}


def create_app(model: Served) -> FastAPI:
    app = FastAPI(openapi_url=None)  # Its pages would load scripts from the internet.
    version = model.version
    batcher = Batcher(model.pipeline)
    large_bodies = asyncio.Semaphore(MOST_LARGE_BODIES)
    metrics = Metrics(batcher.waiting)
    app.add_middleware(Monitored, metrics=metrics)

    async def find(request: Request, documents: list[Document], options: Options) -> list[Document]:
        # Requests share their turns, so each one's language is checked alone.
        foreign = await _aside(documents, lambda: model.pipeline.foreign(documents, options))
        request.state.foreign = [document.id for document in foreign]
        work = asyncio.ensure_future(batcher.predict(documents, options))
        # The body has been read, so the next message says that the client has gone.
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

    def project_of(config: object) -> Project:
        return read_project(config, None if model.takes_labels else model.labels)

    async def predict(request: Request) -> list[Document]:
        body = await read_body(request)
        return await find(request, documents_in(body), options_in(body, model.options))

    @app.post("/v1/entities")
    async def entities(request: Request) -> Response:
        found = await predict(request)
        remarks = {"not_english": request.state.foreign} if request.state.foreign else {}
        records = map(to_record, found)
        return await _aside(found, lambda: _json({"documents": list(records), **remarks}))

    @app.get("/metrics")
    async def report_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/health")
    async def health() -> Response:
        return _json({"status": "UP", "model_version": version})

    @app.get("/")
    async def page() -> Response:
        example = " ".join(text for label, text in _EXAMPLES.items() if label in model.labels)
        if model.takes_labels:
            example = _GENERAL_EXAMPLE
        return _html("serve.html", nonce=secrets.token_urlsafe(), model=model, example=example)

    @app.post("/view")
    async def view(request: Request) -> Response:
        found = await predict(request)
        response = await _aside(found, lambda: _html("view.html", documents=found))
        response.headers["Model-Version"] = version
        return response

    @app.post("/setup")
    async def set_up(request: Request) -> Response:
        body = await read_body(request)
        project = project_of(body.get("schema"))
        if absent := [label for label in model.labels if label not in project.labels]:
            log.warning("The project lacks these labels, and gets none: %s", ", ".join(absent))
        return _json({"model_version": version})

    @app.post("/predict")
    async def predict_tasks(request: Request) -> Response:
        is_large = int(request.headers.get("content-length", MOST_TASK_BYTES)) > MOST_BYTES
        if is_large and large_bodies.locked():
            raise BusyError
        async with large_bodies if is_large else contextlib.nullcontext():
            body = await read_body(request, MOST_TASK_BYTES)
            project = project_of(body.get("label_config"))
            documents = project.documents(body.pop("tasks", None))
            asked = {"labels": list(project.labels)} if model.takes_labels else {}
            found = await find(request, documents, options_in(asked, model.options))
        results = (project.prediction(document, version) for document in found)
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
        response.headers["Model-Version"] = version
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


async def _aside(documents: list[Document], work: Callable[[], T]) -> T:
    """Work on many or long documents would hold up every other connection."""
    is_long = sum(len(document.text) for document in documents) > TURN_CHARACTERS
    return await asyncio.to_thread(work) if is_long else work()


def _json(content: Record, status: int = 200) -> Response:
    return Response(json.dumps(content), status, media_type="application/json")


def _html(template: str, **values: object) -> Response:
    return HTMLResponse("".join(render(template, **values)).encode(errors="replace"))
