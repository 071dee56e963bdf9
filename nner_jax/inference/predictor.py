"""One trained network, run over documents."""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh
from jaxtyping import Array, Float, UInt32, UInt64

from nner_jax.batching import Batch, Examples, Labels, Lexicon, Plan, Rows, pack, split_documents
from nner_jax.batching.packing import row_widths
from nner_jax.devices import Platform, place_batch, replicated
from nner_jax.document import Document
from nner_jax.heads import ScoredSpans
from nner_jax.inference.findings import Findings
from nner_jax.inference.word_cache import WordCache
from nner_jax.network import Network, Variables
from nner_jax.read_ahead import read_ahead
from nner_jax.text import TextRules

BATCHES_IN_FLIGHT = 4
STEPS_AT_ONCE = 2  # On a single device, where they fill each other's idle cores.
SMALL_BATCH_ROWS = 10  # A few sentences should not wait for a full batch of padding.
CAPACITY_GROWTH = 4  # Each capacity is compiled anew, so there are few.
# A caller that may lose interest in a long document sets a function here that raises.
BEFORE_BATCH: ContextVar[Callable[[], None]] = ContextVar("before_batch", default=lambda: None)
_ONE_ORDER = threading.Lock()  # The devices of a mesh must all take their steps in one order.


def predict_step(
    network: Network,
    mesh: Mesh,
    capacity: int,
    variables: Variables,
    batch: Batch,
    threshold: Float[Array, ""],
    parse: bool = False,
) -> ScoredSpans:
    """Every host gets every row's result, so all reach the same scores and decisions."""
    batch = batch._replace(platform=Platform.of(mesh, network.encoder.config, predicts=True))
    with batch.platform.tracing():
        spans = network.apply(variables, batch, threshold, capacity, parse, method="spans")
    return jax.lax.with_sharding_constraint(spans, replicated(mesh))


def new_compiler() -> Callable[..., Any]:
    """Compiles a function with its first arguments fixed. A global `jit` keeps every network."""
    return functools.cache(lambda work, *x, **y: jax.jit(functools.partial(work, *x, **y)))


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    network: Network
    variables: Variables
    labels: Labels
    overlap: str
    threshold: float
    row_length: int
    mesh: Mesh
    text: TextRules
    seen: UInt32[np.ndarray, " names"]  # Of the training entities; empty in format version 1.
    # Hashes of the labelled sentences that it has learned from, since format version 3.
    sentences: UInt64[np.ndarray, " sentences"]
    held_out: UInt64[np.ndarray, " held_out"]  # And those of its dev and test sets.
    abbreviations: bool  # Whether a short form is what its long form is.
    compiled: Callable[..., Any] = field(default_factory=new_compiler)  # Its copies share this.

    def examples(self, documents: Sequence[Document]) -> Examples:
        return Examples(split_documents(documents, self.text), self.lexicon)

    @functools.cached_property
    def lexicon(self) -> Lexicon:
        encoder = self.network.encoder
        # An accelerator computes a word faster than the host could send the result.
        if encoder.prepares_words and self.mesh.size == 1 and self.platform.is_cpu:
            groups = self.variables.items()
            own = {name: x["encoder"] for name, x in groups if "encoder" in x}
            return WordCache(encoder, own, self.platform, self.compiled)
        return encoder.lexicon

    @functools.cached_property
    def platform(self) -> Platform:
        return Platform.of(self.mesh, self.network.encoder.config)

    @property
    def rows_per_batch(self) -> int:
        return max(self.mesh.size, self.platform.prediction_slots // self.row_length)

    @property
    def _small_rows(self) -> int:
        return np.clip(self.rows_per_batch // 4, 1, SMALL_BATCH_ROWS).item()

    def run(self, examples: Examples, threshold: float, parse: bool = False) -> Findings:
        """The class probabilities of the spans that pass `threshold`, not yet decoded."""
        findings = Findings(examples, self.labels, threshold)
        plan = pack(examples.passages.slots, self.row_length, self.rows_per_batch)

        def batches() -> Iterator[tuple[Rows, Batch]]:
            for planned in plan.tight_batches(self._small_rows * self.row_length):
                BEFORE_BATCH.get()()
                rows = planned.padded(self.mesh.size)
                yield rows, place_batch(examples, rows, self.mesh)

        def begin(batch: tuple[Rows, Batch], places: int = 1) -> tuple[Any, ScoredSpans]:
            return batch, self.launch(batch[1], places, threshold, parse)

        # The host builds and reads batches while the device works on those in flight.
        with ThreadPoolExecutor(STEPS_AT_ONCE if self.mesh.size == 1 else 1) as pool:
            for batch, spans in read_ahead(pool, begin, batches(), BATCHES_IN_FLIGHT):
                places = 1  # For each slot. Only a very low threshold needs a second, larger try.
                while places * batch[0].width < np.asarray(spans.passing).max():
                    places *= CAPACITY_GROWTH
                if places > 1:
                    spans = pool.submit(begin, batch, places).result()[1]
                findings.add(batch[0], spans)
        return findings

    def warm_up(self) -> None:
        """Compiles every shape that `run` can need."""
        examples = self.examples([Document("a")])
        for height in {self._small_rows, self.rows_per_batch}:
            widths = {width: [list[int]()] for width in row_widths(self.row_length)}
            for planned in Plan(widths, height * self.row_length).batches():
                rows = planned.padded(self.mesh.size)
                self.launch(place_batch(examples, rows, self.mesh), 1, self.threshold, False)

    def launch(self, batch: Batch, places: int, threshold: float, parse: bool) -> ScoredSpans:
        """Only a lone CPU is waited for, which then runs as many steps at once as threads ask."""
        capacity = places * batch.segments.shape[1]
        step = self.compiled(predict_step, self.network, self.mesh, capacity, parse=parse)
        arguments = self.variables, batch, np.float32(threshold)
        if self.platform.is_cpu and self.mesh.size == 1:
            return jax.block_until_ready(step(*arguments))
        with _ONE_ORDER:
            return jax.copy_to_host_async(step(*arguments))
