"""All that follows from a config and its sources: the network and every batch."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from jax.sharding import Mesh

from nner_jax.batching import Examples, Rows, pack
from nner_jax.batching.label_sampling import LabelSampler
from nner_jax.batching.labels import Labels
from nner_jax.config import Config
from nner_jax.config.schema import NamedConfig
from nner_jax.core.document import Document, count_entities
from nner_jax.inference import Predictor
from nner_jax.inference.compiler import Compiler
from nner_jax.inference.reach import count_reasons, out_of_reach
from nner_jax.nn.layers.merging import Given
from nner_jax.nn.network import Variables
from nner_jax.sources.base import Budget, Packing, Sampler, Source
from nner_jax.sources.mixture import Mixture
from nner_jax.sources.privacy import is_public
from nner_jax.storage.rules import Rules
from nner_jax.training.batch_size import (
    BatchShape,
    batch_shape,
    budget_for_larger_batch,
    for_larger_batch,
)
from nner_jax.training.initial_model import InitialModel
from nner_jax.training.model_form import ModelForm, model_form, seen_by_run, text_rules
from nner_jax.training.new_network import Sample, new_network, sample_of, with_span_limit

log = logging.getLogger(__name__)

# What train.eval_every aims for, when it is left at 0.
EVALUATIONS = 20
MOST_STEPS_BETWEEN_EVALUATIONS = 2500


class Experiment:
    """A run before its first step. The first of its sources sets the shape of a batch."""

    def __init__(
        self,
        config: Config,
        sources: Sequence[Source],
        initial: InitialModel | None = None,
        rules: Rules = Rules(),
        held_out: Sequence[Document] = (),
    ) -> None:
        self.form = model_form(config, sources)
        self.text = text_rules(sources[0].sample(), rules)
        self.kept = initial.predictors if initial and config.keep_labels else []
        self._seen = seen_by_run(sources, initial, held_out)
        self._compiler = Compiler()

        sample = sample_of(sources, self.form, self.text, is_public(config))
        if rules.span_floor:
            config = with_span_limit(config, sample, initial)
        self.network, self._given, self._name_encoder = new_network(
            config, self.form.labels, sample, initial
        )
        self._label_sampler = _label_sampler(config, self.form, sample)
        lexicon = self.network.encoder.lexicon
        self.examples = Examples(
            sample.first_words, lexicon, sample.first_targets, self._label_sampler
        )

        slots = self.examples.passages.slots
        all_slots = int(slots.sum() * len(sample.words.forms) / len(sample.first_words.forms))
        shape = batch_shape(config.batch, slots, all_slots)
        self.row_length = shape.row_length
        self.plan = pack(slots, shape.row_length, shape.rows)
        self.config = replace(config, train=for_larger_batch(config.train, shape.growth))
        self._mixture = self._mixture_of(sources, shape)
        self._describe(sources[0].sample())

    @property
    def total_steps(self) -> int:
        planned = self._mixture.steps
        return min(planned, self.config.train.max_steps or planned)

    @property
    def eval_every(self) -> int:
        epochs = math.ceil(self.total_steps / EVALUATIONS / self.plan.batch_count)
        usual = min(epochs * self.plan.batch_count, MOST_STEPS_BETWEEN_EVALUATIONS)
        return self.config.train.eval_every or usual

    def batch(self, step: int) -> tuple[Examples, Rows]:
        """The batch of a step, counted from 0. It depends on the seed and on nothing else."""
        return self._mixture.batch(step)

    def take_given_arrays(self) -> dict[str, Given]:
        """The arrays that training starts from. They can be large, so they are not kept here."""
        given = self._given
        self._given = {}
        return given

    def predictor(self, variables: Variables, threshold: float, mesh: Mesh) -> Predictor:
        labels = self.form.labels
        if self._name_encoder and not self.network.head.config.fixed_labels:
            # It will be told its labels, and keeps none of those that it learned from.
            labels = Labels(())
            constants = variables.get("constants", {})
            variables = variables | {
                "constants": {name: constants[name] for name in constants if name != "head"}
            }
        return Predictor(
            network=self.network,
            variables=variables,
            labels=labels,
            name_encoder=self._name_encoder,
            overlap=self.form.overlap,
            threshold=threshold,
            row_length=self.row_length,
            mesh=mesh,
            text=replace(self.text, layout=True),
            seen=self._seen,
            abbreviations=self.form.abbreviations,
            one_label=self.form.one_label,
            compiler=self._compiler,
        )

    def _mixture_of(self, sources: Sequence[Source], shape: BatchShape) -> Mixture:
        lexicon = self.network.encoder.lexicon
        packing = Packing(
            self.text, lexicon, shape.row_length, shape.rows, self.config.seed, self._label_sampler
        )
        by_budget: defaultdict[Budget, list[Sampler]] = defaultdict(list)
        for source in sources:
            budget = budget_for_larger_batch(source.budget, shape.growth)
            by_budget[budget] += source.samplers(self.form.label_set, packing)
        return Mixture(by_budget, self.config.train.epochs, self.config.train.max_steps)

    def _describe(self, documents: Sequence[Document]) -> None:
        if not count_entities(documents):
            return
        labels = self.form.labels
        limit = self.network.head.max_span_length
        log.info(
            "Training on %d sentences with %d entities of %d labels, in %d steps an epoch",
            len(self.examples.words.sentence_edges) - 1,
            count_entities(documents),
            len(labels.names),
            self.plan.batch_count,
        )
        if labels.combinations:
            together = ", ".join(map(" + ".join, labels.combinations))
            log.info("Labels that are learned together on one span: %s", together)
        if self.text.scripts:
            log.info("Read letter by letter, as its entities are: %s", ", ".join(self.text.scripts))
        if self.form.abbreviations:
            log.info("The labels follow abbreviations, and so will the model")
        if self.form.one_label:
            log.info(
                "Names keep their label through a document, and will in the model if dev agrees"
            )
        if limit:
            log.info("The span limit is %d words", limit)
        reasons = out_of_reach(self.examples, documents, labels.names, limit)
        for reason, count in count_reasons(reasons).items():
            if count:
                log.info("Training entities out of reach, %s: %d", reason.replace("_", " "), count)


def _label_sampler(config: Config, form: ModelForm, sample: Sample) -> LabelSampler | None:
    if not (isinstance(config.head, NamedConfig) and form.labels.names):
        return None
    return LabelSampler.of(sample.entities, len(form.labels.names), config.head.labels_per_row)
