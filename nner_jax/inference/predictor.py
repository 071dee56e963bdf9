"""Runs one trained network over documents."""

import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

import jax
import numpy as np
from jax.sharding import Mesh

from nner_jax.batching import Batch, Examples, Labels, Lexicon, Plan, Rows, pack
from nner_jax.batching.packing import row_widths
from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.devices.mesh import place_batch, place_whole, replicated
from nner_jax.devices.platform import Platform
from nner_jax.inference.candidates import Candidates
from nner_jax.inference.compiler import Compiler
from nner_jax.inference.word_cache import WordCache
from nner_jax.nn.heads import ScoredSpans
from nner_jax.nn.name_encoder import NameEncoder
from nner_jax.nn.network import Network, Thresholds, Variables, variables_of
from nner_jax.scoring.seen import Seen
from nner_jax.system.read_ahead import read_ahead
from nner_jax.text import TextRules, split_documents

BATCHES_IN_FLIGHT = 4
STEPS_AT_ONCE = 2  # On a single device, where they fill each other's idle cores.
# Labels by name are padded to one of these, so that a new set compiles nothing.
LABEL_ROOMS = (32, 1024, 8192)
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
    thresholds: Thresholds,
    parse: bool = False,
) -> ScoredSpans:
    """Scores a batch. Every host gets every row's result, so all reach the same decisions."""
    batch = batch._replace(platform=Platform.of(mesh, network.encoder.config, predicts=True))
    with batch.platform.tracing():
        spans = network.apply(variables, batch, thresholds, capacity, parse, method="spans")
    return jax.lax.with_sharding_constraint(spans, replicated(mesh))


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """A network with its weights on a mesh, and all else that a model folder says of it."""

    network: Network
    variables: Variables
    labels: Labels
    overlap: str
    threshold: float
    row_length: int
    mesh: Mesh
    text: TextRules
    seen: Seen
    abbreviations: bool  # Whether a short form is what its long form is.
    one_label: bool = False  # Whether a name keeps its label through its document.
    name_encoder: NameEncoder | None = None  # Of a head that scores labels by their names.
    compiler: Compiler = field(default_factory=Compiler)  # Its copies share this.

    @property
    def takes_labels(self) -> bool:
        """Whether it has yet to be told what to look for."""
        return self.name_encoder is not None and not self.labels.names

    @property
    def was_told_labels(self) -> bool:
        """Whether its labels are those of a call, and not its own."""
        return self.name_encoder is not None and not self.network.head.config.fixed_labels

    def with_labels(self, labels: Iterable[str]) -> "Predictor":
        """A copy that looks for these. Their order does not matter."""
        assert self.name_encoder
        names = tuple(sorted(set(labels)))
        if len(names) > LABEL_ROOMS[-1]:
            raise InputError(
                f"there are {len(names):,} labels, and at most {LABEL_ROOMS[-1]:,} fit."
            )
        room = next(room for room in LABEL_ROOMS if len(names) <= room)
        vectors = np.pad(self.name_encoder.vectors(names), ((0, room - len(names)), (0, 0)))
        arrays = {"names": vectors.astype(np.float32), "shares": np.ones(1, np.float32)}
        constants = self.variables.get("constants", {}) | {"head": place_whole(arrays, self.mesh)}
        return replace(
            self,
            variables=self.variables | {"constants": constants},
            labels=Labels(names, are_rivals=False),
        )

    def examples(self, documents: Sequence[Document]) -> Examples:
        return Examples(split_documents(documents, self.text), self.lexicon)

    @functools.cached_property
    def lexicon(self) -> Lexicon:
        encoder = self.network.encoder
        # An accelerator computes a word faster than the host could send the result.
        if encoder.prepares_words and self._is_on_one_cpu:
            variables = variables_of("encoder", self.variables)
            return WordCache(encoder, variables, self.platform, self.compiler)
        return encoder.lexicon

    @functools.cached_property
    def platform(self) -> Platform:
        return Platform.of(self.mesh, self.network.encoder.config)

    @property
    def rows_per_batch(self) -> int:
        return max(self.mesh.size, self.platform.prediction_slots // self.row_length)

    def run(
        self, examples: Examples, threshold: float, parse: bool = False, lowest: float = 1.0
    ) -> Candidates:
        """The spans that pass `threshold`, and those down to `lowest` if that is lower."""
        thresholds = Thresholds.at(threshold, lowest)
        candidates = Candidates(examples, self.labels, min(lowest, threshold))

        def score(placed: tuple[Rows, Batch]) -> tuple[Rows, Batch, ScoredSpans]:
            rows, batch = placed
            return rows, batch, self.launch(batch, 1, thresholds, parse)

        # The host builds and reads batches while the device works on those in flight.
        with ThreadPoolExecutor(STEPS_AT_ONCE if self.mesh.size == 1 else 1) as pool:
            batches = self._batches(examples)
            for rows, batch, spans in read_ahead(pool, score, batches, BATCHES_IN_FLIGHT):
                places = _places_needed(spans, rows.width)
                if places > 1:  # Only a very low threshold needs a second, larger try.
                    spans = pool.submit(self.launch, batch, places, thresholds, parse).result()
                candidates.add(rows, spans)
        return candidates

    def warm_up(self) -> None:
        """Compiles every shape that `run` can need."""
        if self.name_encoder and self.takes_labels:
            self.name_encoder.warm_up()
            for count in (1, LABEL_ROOMS[0] + 1):
                self.with_labels(map(str, range(count))).warm_up()
            return
        examples = self.examples([Document("a")])
        thresholds = Thresholds.at(self.threshold)
        one_row_of_each: dict[int, list[list[int]]] = {
            width: [[]] for width in row_widths(self.row_length)
        }
        for height in {self._small_rows, self.rows_per_batch}:
            for rows in Plan(one_row_of_each, height * self.row_length).batches():
                batch = self._batch(examples, rows.padded(self.mesh.size))
                self.launch(batch, 1, thresholds, parse=False)

    def launch(self, batch: Batch, places: int, thresholds: Thresholds, parse: bool) -> ScoredSpans:
        """Starts one step, which returns up to `places` spans for each slot.

        Only a lone CPU is waited for, which then runs as many steps at once as threads ask.
        """
        capacity = places * batch.segments.shape[1]
        step = self.compiler(predict_step, self.network, self.mesh, capacity, parse=parse)
        if self._is_on_one_cpu:
            return jax.block_until_ready(step(self.variables, batch, thresholds))
        with _ONE_ORDER:
            return jax.copy_to_host_async(step(self.variables, batch, thresholds))

    @property
    def _is_on_one_cpu(self) -> bool:
        return self.platform.is_cpu and self.mesh.size == 1

    @property
    def _small_rows(self) -> int:
        return min(max(self.rows_per_batch // 4, 1), self.platform.small_batch_rows)

    def _batches(self, examples: Examples) -> Iterator[tuple[Rows, Batch]]:
        plan = pack(examples.passages.slots, self.row_length, self.rows_per_batch)
        for planned in plan.tight_batches(self._small_rows * self.row_length):
            check_interest = BEFORE_BATCH.get()
            check_interest()
            rows = planned.padded(self.mesh.size)
            yield rows, self._batch(examples, rows)

    def _batch(self, examples: Examples, rows: Rows) -> Batch:
        if self._is_on_one_cpu:  # The step takes the host's arrays for less than placing costs.
            return examples.batch(rows)
        return place_batch(examples, rows, self.mesh)


def _places_needed(spans: ScoredSpans, width: int) -> int:
    """How many places for each slot would hold all the spans that pass."""
    most_passing = np.asarray(spans.passing).max()
    places = 1
    while places * width < most_passing:
        places *= CAPACITY_GROWTH
    return places
