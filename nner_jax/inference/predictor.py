"""One trained network, run over documents."""

import contextlib
import functools
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field

import jax
import numpy as np
from jax.sharding import Mesh
from jaxtyping import Array, Float, UInt32, UInt64

from nner_jax.batching import Batch, Examples, Labels, Lexicon, Plan, Rows, pack, split_documents
from nner_jax.batching.packing import row_widths
from nner_jax.devices import claim_process, full_precision, place_batch, replicated
from nner_jax.document import Document
from nner_jax.heads import ScoredSpans
from nner_jax.inference.compiled import Compiled
from nner_jax.inference.findings import Findings
from nner_jax.inference.word_cache import WordCache
from nner_jax.network import Network, Variables
from nner_jax.text import TextRules

BATCHES_IN_FLIGHT = 4
STEPS_AT_ONCE = 2  # On a single device, where they fill each other's idle cores.
SMALL_BATCH_ROWS = 4  # A few sentences should not wait for a full batch of padding.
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
    with full_precision():
        spans = network.apply(variables, batch, threshold, capacity, parse, method="spans")
    gathered: ScoredSpans = jax.lax.with_sharding_constraint(spans, replicated(mesh))
    return gathered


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
    abbreviations: bool  # Whether a short form is what its long form is.
    compiled: Compiled = field(default_factory=Compiled)  # Its copies share this.

    def examples(self, documents: Sequence[Document]) -> Examples:
        claim_process()
        return Examples(split_documents(documents, self.text), self._lexicon)

    @functools.cached_property
    def _lexicon(self) -> Lexicon:
        encoder = self.network.encoder
        # An accelerator computes a word faster than the host could send the result.
        if encoder.prepares_words and self.mesh.size == 1 and _is_cpu(self.mesh):
            groups = self.variables.items()
            own = {name: x["encoder"] for name, x in groups if "encoder" in x}
            return WordCache(encoder, own, self.compiled)
        lexicon: Lexicon = encoder.lexicon
        return lexicon

    @property
    def rows_per_batch(self) -> int:
        return rows_per_batch(self.mesh, self.row_length)

    @property
    def _small_rows(self) -> int:
        return min(SMALL_BATCH_ROWS, self.rows_per_batch)

    def run(self, examples: Examples, threshold: float, parse: bool = False) -> Findings:
        """The class probabilities of the spans that pass `threshold`, not yet decoded."""
        findings = Findings(examples, self.labels, threshold)
        plan = pack(examples.passages.slots, self.row_length, self.rows_per_batch)
        # The host builds and reads batches while the device works on those in flight.
        in_flight: deque[Future[tuple[Rows, ScoredSpans]]] = deque()
        with ThreadPoolExecutor(STEPS_AT_ONCE if self.mesh.size == 1 else 1) as pool:
            for planned in plan.tight_batches(self._small_rows * self.row_length):
                BEFORE_BATCH.get()()
                rows = planned.padded(self.mesh.size)
                batch = place_batch(examples, rows, self.mesh)
                in_flight.append(pool.submit(self._all_spans, rows, batch, threshold, parse))
                if len(in_flight) == BATCHES_IN_FLIGHT:
                    findings.add(*in_flight.popleft().result())
            for future in in_flight:
                findings.add(*future.result())
        return findings

    def warm_up(self) -> None:
        """Compiles every shape that `run` can need."""
        examples = self.examples([Document("a")])
        for height in {self._small_rows, self.rows_per_batch}:
            widths: dict[int, list[list[int]]] = {
                width: [[]] for width in row_widths(self.row_length)
            }
            for planned in Plan(widths, height * self.row_length).batches():
                rows = planned.padded(self.mesh.size)
                self._all_spans(rows, place_batch(examples, rows, self.mesh), self.threshold, False)

    def _all_spans(
        self, rows: Rows, batch: Batch, threshold: float, parse: bool
    ) -> tuple[Rows, ScoredSpans]:
        """A row has a place for each slot. Only a very low threshold needs a second, larger try."""
        capacity = rows.width
        while True:
            step = self.compiled.of(predict_step, self.network, self.mesh, capacity, parse=parse)
            with _ONE_ORDER if self.mesh.size > 1 else contextlib.nullcontext():
                spans = step(self.variables, batch, np.float32(threshold))
            needed = np.asarray(spans.passing).max()
            if needed <= capacity:
                return rows, spans
            while capacity < needed:
                capacity *= CAPACITY_GROWTH


def rows_per_batch(mesh: Mesh, row_length: int) -> int:
    slots_per_device = 1536 if _is_cpu(mesh) else 8192
    return int(mesh.size) * max(1, slots_per_device // row_length)


def _is_cpu(mesh: Mesh) -> bool:
    return bool(mesh.devices[0].platform == "cpu")
