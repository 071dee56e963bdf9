"""Reads and checks the body of a request."""

import json
from dataclasses import replace

from fastapi import Request
from starlette.exceptions import HTTPException

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief, suggest
from nner_jax.formats.fields import Record
from nner_jax.pipeline import Options
from nner_jax.pipeline.options import chosen_labels

MOST_BYTES = 2_000_000
MOST_TEXTS = 10_000
LOWEST_THRESHOLD = 0.01  # Below it nearly every span passes, and one request could fill the memory.
MOST_LABELS = 1024  # The server has compiled for so many.
_KEYS = ("texts", "threshold", "overlap", "labels", "group")


async def read_body(request: Request, most: int = MOST_BYTES) -> Record:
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


def documents_in(body: Record) -> list[Document]:
    for key in body:
        if key not in _KEYS:
            raise InputError(f"unknown key {brief(key)}. {suggest(key[:20], _KEYS)}")
    texts = body.get("texts")
    if not isinstance(texts, list):
        raise InputError(f'"texts" is {brief(texts)}, but must be a list of strings.')
    if len(texts) > MOST_TEXTS:
        raise HTTPException(413, f"a request may have at most {MOST_TEXTS:,} texts. Split it.")
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"texts[{index}] is {brief(text)}, but must be a string.")
    return [Document(text, id=str(number)) for number, text in enumerate(texts, start=1)]


def options_in(body: Record, of_server: Options) -> Options:
    options = replace(of_server, threshold=body.get("threshold"), overlap=body.get("overlap"))
    if body.get("group") is not None:
        if not isinstance(body["group"], bool):
            raise InputError(f"group is {brief(body['group'])}, but must be true or false.")
        options = replace(options, group=body["group"])
    if body.get("labels") is not None:
        labels = chosen_labels(body["labels"]).labels
        if len(labels) > MOST_LABELS:
            raise HTTPException(413, f"a request may have at most {MOST_LABELS:,} labels.")
        options = replace(options, relabelling=replace(options.relabelling, labels=labels))
    if options.threshold is not None and options.threshold < LOWEST_THRESHOLD:
        raise InputError(
            f"threshold is {options.threshold}, but must be at least {LOWEST_THRESHOLD} here."
        )
    return options
