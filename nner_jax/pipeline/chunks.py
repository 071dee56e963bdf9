"""Divides a stream of documents into chunks, so that memory does not grow with the input."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee
from typing import NamedTuple

from nner_jax.batching import Examples
from nner_jax.batching.batches import examples_for_each
from nner_jax.core.document import Document, split_by_size
from nner_jax.pipeline.recognisers import NetworkRecogniser
from nner_jax.system.forks import claim_process
from nner_jax.system.read_ahead import read_ahead, worker_processes

SLOT_CHARACTERS = 150  # A chunk has so many characters for each slot of a batch.
MOST_CHARACTERS = 2_500_000
LIST_CHARACTERS = 500_000  # Of a chunk that no network reads.


class Chunk(NamedTuple):
    documents: list[Document]
    examples: list[Examples]  # The documents as each network reads them.


def chunks_for(
    networks: Sequence[NetworkRecogniser], documents: Iterable[Document], workers: int = 0
) -> Iterator[Chunk]:
    """An accelerator is faster than one core can feed it, so `workers` processes tokenise ahead."""
    if not networks:
        for part in split_by_size(documents, LIST_CHARACTERS):
            yield Chunk(part, [])
        return
    claim_process()
    predictors = [network.predictor for network in networks]
    platform = predictors[0].platform
    size = min(SLOT_CHARACTERS * platform.prediction_slots, MOST_CHARACTERS)
    parts = split_by_size(documents, size)
    readers = [(predictor.text, predictor.lexicon) for predictor in predictors]
    read = functools.partial(examples_for_each, readers)
    if platform.is_cpu or not workers:
        for part in parts:
            yield Chunk(part, read(part))
        return
    for part in islice(parts, 1):  # A short input starts no worker.
        yield Chunk(part, read(part))
    kept, sent = tee(parts)
    with worker_processes(workers) as pool:
        for part, examples in zip(kept, read_ahead(pool, read, sent, workers + 1), strict=True):
            yield Chunk(part, examples)
