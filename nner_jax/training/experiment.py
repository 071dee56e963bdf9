"""All that follows from a config and its sources: the network and every batch."""

import dataclasses
import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from jax.sharding import Mesh

from nner_jax.batching import Examples, Labels, Rows, Targets, Words, split_documents
from nner_jax.batching.packing import choose_row_length, pack
from nner_jax.batching.pieces import Pieces
from nner_jax.config import Config
from nner_jax.config.versions import Rules
from nner_jax.devices import USUAL_SLOTS
from nner_jax.document import Document
from nner_jax.encoders import encoder_class
from nner_jax.errors import InputError
from nner_jax.heads import Head, head_class
from nner_jax.heads.base import NoHead
from nner_jax.inference import Predictor
from nner_jax.inference.predictor import new_compiler
from nner_jax.inference.reach import count_reasons, out_of_reach
from nner_jax.layers.merging import Given
from nner_jax.nesting import loosest
from nner_jax.network import Network, Variables
from nner_jax.scoring.seen import hash_sentences
from nner_jax.text import TextRules
from nner_jax.training.origin import Origin
from nner_jax.training.sources import (
    Course,
    Pace,
    Packing,
    Source,
    Syllabus,
    Timetable,
    for_larger_batch,
)

log = logging.getLogger(__name__)

# What the keys that are left at 0 aim for.
BATCHES_PER_EPOCH, LARGE_BATCHES_PER_EPOCH = 8, 25
EVALUATIONS = 20
MOST_STEPS_BETWEEN_EVALUATIONS = 2500


class Experiment:
    """The first of its sources sets the shape of a batch."""

    def __init__(
        self,
        config: Config,
        sources: Sequence[Source],
        origin: Origin | None = None,
        rules: Rules = Rules(),
        held_out: Sequence[Document] = (),
    ) -> None:
        self.rules, self._compiled = rules, new_compiler()
        # A source that brings no label of its own leaves the model's form to the others.
        self.labels, leading = sources[0].labels, [0]
        for index, source in enumerate(sources):
            if not set(source.labels.names).issubset(self.labels.names):
                self.labels = self.labels.joined(source.labels)
                leading.append(index)
        self.threshold, self.overlap = sources[0].threshold, config.overlap
        if config.overlap == "auto":
            self.overlap = loosest(sources[index].overlap or "flat" for index in leading)
        opinions = (x.abbreviations for x in sources if x.abbreviations is not None)
        self.abbreviations = rules.abbreviations and next(opinions, False)
        self.kept = origin.predictors if origin and config.keep_labels else []
        known: list[Source | Predictor] = [*sources, *(origin.predictors[:1] if origin else ())]
        self._seen = np.unique(np.concatenate([each.seen for each in known]))
        self._sentences = np.unique(np.concatenate([each.sentences for each in known]))
        self._held_out = np.unique(hash_sentences(held_out))
        samples = [source.sample() for source in sources]
        self.text = TextRules.of(samples[0]) if rules.text else TextRules()
        if not rules.layout:
            self.text = dataclasses.replace(self.text, layout=False, scripts=())
        complete = {label for source in sources for label in source.complete}
        syllabus = Syllabus(self.labels, self.text, complete, rules.coverage)
        if getattr(config.head, "tasks", "") == "boundaries" and {*self.labels.names} - complete:
            raise InputError("config: head.tasks=boundaries needs labels that are marked in full.")

        parts = [split_documents(x, self.text, keep_entities_whole=True) for x in samples]
        words = corpus = parts[0]
        if sources[1:]:
            corpus = split_documents([each for sample in samples for each in sample], self.text)
        offsets = np.cumsum([0, *(len(part.forms) for part in parts)])
        targets = [sources[index].targets(parts[index], syllabus) for index in leading]
        entities = _likely(targets, offsets[leading])
        self.network, self._given = _build_network(config, self.labels, corpus, entities, origin)
        if not rules.pieces_from_text:
            self.network = _splitting_words_alone(self.network)
        self.examples = Examples(words, self.network.encoder.lexicon, targets[0])

        slots = self.examples.passages.slots
        self.row_length = config.batch.row_length or choose_row_length(slots)
        all_slots = int(slots.sum() * len(corpus.forms) / len(words.forms))
        most = min(USUAL_SLOTS, all_slots // BATCHES_PER_EPOCH)
        most = max(most, all_slots // LARGE_BATCHES_PER_EPOCH)
        batch_slots = min(config.batch.slots or USUAL_SLOTS, most)
        rows = config.batch.rows or max(2, batch_slots // self.row_length)
        growth = 1 if config.batch.rows else max(1, batch_slots / USUAL_SLOTS)
        self.config = dataclasses.replace(config, train=for_larger_batch(config.train, growth))
        self.plan = pack(slots, self.row_length, rows)
        packing = Packing(self.network.encoder.lexicon, self.row_length, rows, config.seed)
        by_pace: defaultdict[Pace, list[Course]] = defaultdict(list)
        for source in sources:
            by_pace[source.pace] += source.courses(syllabus, packing)
        self._timetable = Timetable(by_pace, self.config.train, growth)
        if any(document.entities for document in samples[0]):
            self._describe(samples[0])

    def _describe(self, documents: Sequence[Document]) -> None:
        words, head = self.examples.words, self.network.head
        reasons = out_of_reach(self.examples, documents, self.labels.names, head.max_span_length)
        log.info(
            "Training on %d sentences with %d entities of %d labels, in %d steps an epoch",
            *(len(words.sentence_edges) - 1, len(reasons), len(self.labels.names)),
            self.plan.batch_count,
        )
        if self.labels.combinations:
            together = ", ".join(map(" + ".join, self.labels.combinations))
            log.info("Labels that are learned together on one span: %s", together)
        if self.text.scripts:
            log.info("Read letter by letter, as its entities are: %s", ", ".join(self.text.scripts))
        if self.abbreviations:
            log.info("The labels follow abbreviations, and so will the model")
        if head.max_span_length:
            log.info("The span limit is %d words", head.max_span_length)
        for reason, count in count_reasons(reasons).items():
            if count:
                log.info("Training entities out of reach, %s: %d", reason.replace("_", " "), count)

    @property
    def total_steps(self) -> int:
        planned = self._timetable.steps
        return min(planned, self.config.train.max_steps or planned)

    @property
    def eval_every(self) -> int:
        epochs = math.ceil(self.total_steps / EVALUATIONS / self.plan.batch_count)
        usual = min(epochs * self.plan.batch_count, MOST_STEPS_BETWEEN_EVALUATIONS)
        return self.config.train.eval_every or usual

    def batch(self, step: int) -> tuple[Examples, Rows]:
        """Of a step, counted from 0. It depends on the seed and on nothing else."""
        return self._timetable.batch(step)

    def take_given_arrays(self) -> dict[str, Given]:
        """The arrays that training starts from. They can be large, so they are not kept here."""
        given, self._given = self._given, {}
        return given

    def predictor(self, variables: Variables, threshold: float, mesh: Mesh) -> Predictor:
        return Predictor(
            self.network,
            variables,
            self.labels,
            self.overlap,
            threshold,
            self.row_length,
            mesh,
            dataclasses.replace(self.text, layout=True),
            *(self._seen, self._sentences, self._held_out),
            self.abbreviations,
            self._compiled,
        )


def _likely(targets: Sequence[Targets], offsets: Iterable[int]) -> Targets:
    """The entities of several samples, whose words begin at `offsets`."""
    parts = []
    for own, offset in zip(targets, offsets, strict=True):
        moved = own._replace(first=own.first + offset, last=own.last + offset)
        parts.append([x[own.weight >= own.weight.max(initial=0) / 2] for x in moved.columns])
    return Targets(*map(np.concatenate, zip(*parts, strict=True)))


def _build_network(
    config: Config, labels: Labels, words: Words, entities: Targets, origin: Origin | None
) -> tuple[Network, dict[str, Given]]:
    """The network, and the arrays that it starts from."""
    head: Head = NoHead()
    fixed: dict[str, np.ndarray] = {}
    if labels.names:
        kind = head_class(config.head)
        head, fixed = kind.create(config.head, len(labels.classes), words, entities)
    if origin:
        encoder, of_encoder = origin.encoder(words)
        of_head = origin.head(head, labels) | _required(fixed)
    else:
        encoder, pretrained = encoder_class(config.encoder.kind).create(config.encoder, words)
        of_encoder, of_head = _required(pretrained), _required(fixed)
    return Network(encoder, head), {
        path.replace("/", f"/{module}/", 1): array
        for module, arrays in {"encoder": of_encoder, "head": of_head}.items()
        for path, array in arrays.items()
    }


def _splitting_words_alone(network: Network) -> Network:
    if not isinstance(lexicon := network.encoder.lexicon, Pieces):
        return network
    lexicon = dataclasses.replace(lexicon, from_text=False)
    return Network(network.encoder.clone(lexicon=lexicon), network.head)


def _required(arrays: dict[str, np.ndarray]) -> dict[str, Given]:
    return {path: Given(array) for path, array in arrays.items()}
