"""Runs the recognisers over documents, and then the stages over each one's candidates."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.pipeline.chunks import Chunk, chunks_for
from nner_jax.pipeline.languages import with_foreign_counted
from nner_jax.pipeline.options import Options, check_linkable
from nner_jax.pipeline.recognisers import NetworkRecogniser, Recognised, as_entity, recognise_names
from nner_jax.pipeline.stages import STAGES
from nner_jax.scoring import USUAL_THRESHOLD
from nner_jax.text.language import is_foreign

if TYPE_CHECKING:
    from nner_jax.inference import Predictor


@dataclass(frozen=True)
class Pipeline:
    """Any number of networks, of which the first gives the defaults. A call may add a list."""

    networks: tuple[NetworkRecogniser, ...] = ()

    @classmethod
    def of(cls, predictors: "Iterable[Predictor]") -> "Pipeline":
        """Each adds the labels that those before it lack. One that adds none is left out."""
        networks = []
        taken: set[str] = set()
        for predictor in predictors:
            labels = tuple(name for name in predictor.labels.names if name not in taken)
            if labels or predictor.takes_labels:
                networks.append(NetworkRecogniser(predictor, labels))
                taken.update(labels)
        if not networks:
            raise InputError(
                "this model has no labels, since `pretrain` made it without a teacher. Train on "
                "annotations, with init_from set to it."
            )
        return cls(tuple(networks))

    @property
    def predictors(self) -> "list[Predictor]":
        return [network.predictor for network in self.networks]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label for network in self.networks for label in network.labels)

    @property
    def takes_labels(self) -> bool:
        """Whether a network has yet to be told what to look for."""
        return any(predictor.takes_labels for predictor in self.predictors)

    def looking_for(self, labels: Collection[str]) -> "Pipeline":
        """A network that takes labels by name gets those that no other has."""
        if not self.takes_labels:
            return self
        if not labels:
            raise InputError(
                'this model takes its labels by name. Say what to look for: --labels="dish,cooking '
                'utensil", or labels=["dish", "cooking utensil"] in Python and in a request.'
            )
        rest = set(labels).difference(self.labels)
        predictors = []
        for predictor in self.predictors:
            if not predictor.takes_labels:
                predictors.append(predictor)
            elif rest:
                predictors.append(predictor.with_labels(rest))
        return Pipeline.of(predictors)

    def labels_with(self, options: Options) -> tuple[str, ...]:
        """Its labels and those of a call's list, before any relabelling."""
        listed = options.names.labels if options.names else ()
        return tuple(dict.fromkeys([*self.labels, *listed]))

    @property
    def threshold(self) -> float:
        return self.predictors[0].threshold if self.networks else USUAL_THRESHOLD

    @property
    def parses(self) -> bool:
        heads = [predictor.network.head for predictor in self.predictors]
        return bool(heads) and all(head.parses for head in heads)

    def warm_up(self) -> None:
        for predictor in self.predictors:
            predictor.warm_up()

    def stream(
        self, documents: Iterable[Document], options: Options, workers: int = 0
    ) -> Iterator[Document]:
        """The documents with their entities, lazily. A wrong option is refused at once."""
        if options.parse and not self.networks:
            raise InputError("a list cannot parse. That needs a model with the RBM head.")
        if options.parse and not self.parses:
            raise InputError(
                "this model cannot parse. That needs the RBM head, in any head.form but no_chart."
            )
        pipeline = self.looking_for(options.relabelling.wanted)
        options.relabelling.check(pipeline.labels_with(options), "--")
        check_linkable(options, options.relabelling.names(pipeline.labels_with(options)))
        documents = pipeline.checked_for_language(documents, options)
        return pipeline._stream(documents, pipeline.with_defaults(options), workers)

    def checked_for_language(
        self, documents: Iterable[Document], options: Options
    ) -> Iterable[Document]:
        only_english = [predictor.text.only_english for predictor in self.predictors]
        if not any(only_english):
            return documents
        return with_foreign_counted(documents, all(only_english) and not options.names)

    def foreign(self, documents: Sequence[Document], options: Options) -> list[Document]:
        """Those that some network does not read. If nothing reads any, that is an error."""
        if not any(predictor.text.only_english for predictor in self.predictors):
            return []
        checked = self.checked_for_language(documents, options)
        return [document for document in checked if is_foreign(document.text)]

    def with_defaults(self, options: Options) -> Options:
        """With one rule of overlap for the whole document, unless networks each have their own."""
        if options.overlap or len(self.networks) > 1:
            return options
        return replace(options, overlap=self.predictors[0].overlap if self.networks else "nested")

    def recognise(self, chunk: Chunk, options: Options, lowest: float = 1.0) -> list[Recognised]:
        """Each document's candidates, down to the threshold, or to `lowest` if that is lower."""
        results = [
            network.recognise(chunk.documents, examples, options, lowest)
            for network, examples in zip(self.networks, chunk.examples, strict=True)
        ]
        if options.names:
            results.append(recognise_names(chunk.documents, options.names))
        if len(results) == 1:
            return results[0]
        return [_joined(of_document) for of_document in zip(*results, strict=True)]

    def _stream(
        self, documents: Iterable[Document], options: Options, workers: int
    ) -> Iterator[Document]:
        for chunk in chunks_for(self.networks, documents, workers):
            for recognised in self.recognise(chunk, options):
                yield run_stages(recognised, options)


def run_stages(recognised: Recognised, options: Options) -> Document:
    """The document, with the candidates that come through every stage as its entities."""
    document, candidates, _ = recognised
    if candidates:
        for stage in STAGES:
            candidates = stage(document, candidates, options)
    entities = tuple(map(as_entity, candidates))
    return replace(document, entities=entities, discontinuous=0, discontinuous_labels=())


def _joined(results: Sequence[Recognised]) -> Recognised:
    candidates = [candidate for result in results for candidate in result.candidates]
    return Recognised(results[0].document, candidates)
