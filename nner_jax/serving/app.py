"""The routes. docs/serving.md describes them."""

import json
import logging
import secrets
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from nner_jax.config.validation import check_options
from nner_jax.document import Document
from nner_jax.errors import InputError, brief, suggest
from nner_jax.finder import Finder
from nner_jax.formats.fields import Record
from nner_jax.formats.jsonl import to_record
from nner_jax.reports.drawing import Hues
from nner_jax.reports.pages import render
from nner_jax.serving.batcher import Batcher
from nner_jax.serving.label_studio import read_project

log = logging.getLogger(__name__)

MOST_BYTES = 2_000_000
MOST_TEXTS = 10_000
LOWEST_THRESHOLD = 0.01  # Below it nearly every span passes, and one request could fill the memory.
_KEYS = ("texts", "threshold", "overlap")


def create_app(model: Finder, version: str) -> FastAPI:
    app = FastAPI(openapi_url=None)  # Its pages would load scripts from the internet.
    batcher, hues = Batcher(model), Hues()
    for label in model.labels:
        hues[label]

    async def predict(request: Request) -> list[Document]:
        body = await _body(request)
        return await batcher.predict(_documents(body), *_options(body))

    @app.post("/v1/entities")
    async def entities(request: Request) -> Response:
        return _json({"documents": list(map(to_record, await predict(request)))})

    @app.get("/health")
    async def health() -> Response:
        return _json({"status": "UP", "model_version": version})

    @app.get("/")
    async def page() -> Response:
        values = {"labels": model.labels, "threshold": model.threshold}
        return _html("serve.html", nonce=secrets.token_urlsafe(), **values)

    @app.post("/view")
    async def view(request: Request) -> Response:
        return _html("view.html", documents=await predict(request), hues=hues)

    @app.post("/setup")
    async def set_up(request: Request) -> Response:
        project = read_project((await _body(request)).get("schema"), model.labels)
        if absent := [label for label in model.labels if label not in project.labels]:
            log.warning("The project lacks these labels, and gets none: %s", ", ".join(absent))
        return _json({"model_version": version})

    @app.post("/predict")
    async def predict_tasks(request: Request) -> Response:
        body = await _body(request)
        project = read_project(body.get("label_config"), model.labels)
        found = await batcher.predict(project.documents(body.get("tasks")))
        return _json({"results": [project.prediction(each, version) for each in found]})

    @app.post("/webhook")
    @app.post("/train")
    async def decline_training() -> Response:
        return _json({"status": "This server does not train. Export, and run nner-jax train."})

    @app.exception_handler(InputError)
    async def refuse(_: Request, error: InputError) -> Response:
        return _json({"error": str(error)}, 400)

    @app.exception_handler(HTTPException)
    async def explain(_: Request, error: HTTPException) -> Response:
        return _json({"error": error.detail}, error.status_code)

    return app


async def _body(request: Request) -> Record:
    too_large = HTTPException(413, f"a request may have at most {MOST_BYTES:,} bytes. Split it.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    content = bytearray()
    try:
        async for chunk in request.stream():
            content += chunk
            if len(content) > MOST_BYTES:
                raise too_large
        body = json.loads(content)
    except (ValueError, RecursionError, ClientDisconnect) as error:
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


def _options(body: Record) -> tuple[float | None, str | None]:
    threshold, overlap = body.get("threshold"), body.get("overlap")
    check_options(threshold, overlap)
    if threshold is not None and threshold < LOWEST_THRESHOLD:
        raise InputError(f"threshold is {threshold}, but must be at least {LOWEST_THRESHOLD} here.")
    return threshold, overlap


def _json(content: Record, status: int = 200) -> Response:
    return Response(json.dumps(content), status, media_type="application/json")


def _html(template: str, **values: Any) -> Response:
    return HTMLResponse("".join(render(template, **values)).encode(errors="replace"))
