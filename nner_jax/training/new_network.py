"""Makes the network of a run, sized for a sample of its sources."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from nner_jax.batching import Labels, Targets
from nner_jax.config import Config
from nner_jax.config.schema import NamedConfig, RbmConfig
from nner_jax.nn.encoders import encoder_class
from nner_jax.nn.heads import Head, head_class
from nner_jax.nn.heads.base import NoHead
from nner_jax.nn.heads.named.head import NAMES, SHARES, NamedHead
from nner_jax.nn.heads.rbm.head import usual_span_length
from nner_jax.nn.layers.merging import Given
from nner_jax.nn.name_encoder import NameEncoder
from nner_jax.nn.network import Network
from nner_jax.sources.base import Source
from nner_jax.text import TextRules, Words, split_documents
from nner_jax.text.widespread import widespread_words
from nner_jax.training.initial_model import InitialModel
from nner_jax.training.model_form import ModelForm

LEAST_SPAN_LIMIT = 8  # Words. A few short examples say nothing of the names to come.


class Sample(NamedTuple):
    """Enough of a run's sources to give its network a vocabulary and sizes."""

    words: Words  # Of all the sources.
    entities: Targets  # Their likely entities.
    first_words: Words  # Those of the first source alone, which sets the shape of a batch.
    first_targets: Targets


class NewNetwork(NamedTuple):
    network: Network
    given: dict[str, Given]  # The arrays that it starts from, by path. The others are drawn.
    name_encoder: NameEncoder | None = None


def sample_of(
    sources: Sequence[Source], form: ModelForm, text: TextRules, is_public: bool
) -> Sample:
    documents = [source.sample() for source in sources]
    parts = [split_documents(sample, text, keep_entities_whole=True) for sample in documents]
    words = parts[0]
    if len(sources) > 1:
        words = split_documents(list(chain.from_iterable(documents)), text)
    if not is_public:
        as_given = chain.from_iterable(source.as_given() for source in sources)
        words = replace(words, listable=widespread_words(as_given, text))
    offsets = np.cumsum([0, *(len(part.forms) for part in parts)])
    targets = {
        index: sources[index].targets(parts[index], form.label_set) for index in form.leading
    }
    likely = [_likely(targets[index], offsets[index]).columns for index in form.leading]
    entities = Targets.of_columns(map(np.concatenate, zip(*likely, strict=True)))
    return Sample(words, entities, parts[0], targets[0])


def with_span_limit(config: Config, sample: Sample, initial: InitialModel | None) -> Config:
    """Unless the config has a limit: the data's, but no less than the start's or than a floor."""
    head = config.head
    if not isinstance(head, RbmConfig) or head.max_span_length or not len(sample.entities.first):
        return config
    of_start = initial.predictors[0].network.head.max_span_length if initial else None
    limit = max(usual_span_length(sample.entities), of_start or 0, LEAST_SPAN_LIMIT)
    return replace(config, head=replace(head, max_span_length=limit))


def new_network(
    config: Config, labels: Labels, sample: Sample, initial: InitialModel | None
) -> NewNetwork:
    name_encoder = None
    if isinstance(config.head, NamedConfig) and labels.names:
        name_encoder = initial.predictors[0].name_encoder if initial else None
        name_encoder = name_encoder or NameEncoder.of_model(config.head.name_model)
        head, fixed = _named_head(config.head, labels, sample, name_encoder)
    else:
        head, fixed = _new_head(config, labels, sample)
    if initial:
        encoder, of_encoder = initial.encoder(sample.words)
        of_head = initial.head(head, labels) | _required(fixed)
    else:
        encoder, pretrained = encoder_class(config.encoder.kind).create(
            config.encoder, sample.words
        )
        of_encoder = _required(pretrained)
        of_head = _required(fixed)
    given = _under("encoder", of_encoder) | _under("head", of_head)
    return NewNetwork(Network(encoder, head), given, name_encoder)


def _new_head(config: Config, labels: Labels, sample: Sample) -> tuple[Head, dict[str, np.ndarray]]:
    if not labels.names:
        return NoHead(), {}
    kind = head_class(config.head)
    return kind.create(config.head, len(labels.classes), sample.words, sample.entities)


def _named_head(
    config: NamedConfig, labels: Labels, sample: Sample, name_encoder: NameEncoder
) -> tuple[Head, dict[str, np.ndarray]]:
    entities = sample.entities
    spans = len(set(zip(entities.first.tolist(), entities.last.tolist(), strict=True)))
    counts = np.bincount(entities.label - 1, minlength=len(labels.names))
    arrays = {
        NAMES: name_encoder.vectors(labels.names),
        SHARES: (counts / spans).astype(np.float32),
    }
    return NamedHead(config, len(labels.names), name_encoder.size), arrays


def _likely(targets: Targets, offset: int) -> Targets:
    """The surer half of a teacher's targets, or all of annotated ones, `offset` words later."""
    moved = targets._replace(first=targets.first + offset, last=targets.last + offset)
    is_likely = targets.weight >= targets.weight.max(initial=0) / 2
    return Targets.of_columns(column[is_likely] for column in moved.columns)


def _required(arrays: dict[str, np.ndarray]) -> dict[str, Given]:
    return {path: Given(array) for path, array in arrays.items()}


def _under(module: str, arrays: dict[str, Given]) -> dict[str, Given]:
    """From "collection/path" to "collection/module/path"."""
    return {path.replace("/", f"/{module}/", 1): array for path, array in arrays.items()}
