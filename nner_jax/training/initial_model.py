"""The trained model that a run starts from: `init_from`."""

import dataclasses
import logging
from collections.abc import Collection, Mapping
from dataclasses import replace

import jax
import numpy as np
from flax.traverse_util import flatten_dict

from nner_jax.batching import Labels
from nner_jax.batching.vocabulary import Vocabulary, by_frequency, word_counts
from nner_jax.config.schema import EncoderConfig
from nner_jax.core.errors import InputError
from nner_jax.devices.mesh import mesh_of
from nner_jax.inference import load_predictors
from nner_jax.nn.encoders import Encoder
from nner_jax.nn.heads import Head
from nner_jax.nn.layers.merging import Given, places_in
from nner_jax.nn.network import variables_of
from nner_jax.nn.pretrained.vectors import warn_if_foreign
from nner_jax.storage.input_models import InputModel
from nner_jax.text import Words

log = logging.getLogger(__name__)

_CONFIGS = {"lstm": "--config=custom", "transformer": "--config=custom_transformer"}


class InitialModel:
    def __init__(
        self, model: InputModel, config: EncoderConfig, given: Collection[str] = ()
    ) -> None:
        """`given` are the keys that the user has overridden."""
        self.predictors = load_predictors(model.folder, mesh_of(jax.local_devices()[:1]))
        self._name = model.name
        self._config = config
        self._network = self.predictors[0].network
        self._check_kind()
        self._warn_of_idle_keys(given)

    def encoder(self, corpus: Words) -> tuple[Encoder, dict[str, Given]]:
        """The model's encoder, with the config's dropout and the like, and its arrays."""
        old = self._network.encoder
        of_run = {
            key.name: getattr(self._config, key.name)
            for key in dataclasses.fields(old.config)
            if "of_run" in key.metadata
        }
        if isinstance(old.lexicon, Vocabulary):
            common = by_frequency(word_counts(corpus, old.lexicon.lowercase))
            warn_if_foreign(self._name, common, set(old.lexicon.words).__contains__)
        configured = old.clone(config=replace(old.config, **of_run))
        new, given = configured.grown(corpus, self._arrays("encoder"))
        for name, part in {"words": "words", "characters": "alphabet", "tags": "tags"}.items():
            known = len(getattr(old.lexicon, part, ()))
            added = len(getattr(new.lexicon, part, ())) - known
            if added > 0:
                log.info("%s knows %d %s, and gets %d more", self._name, known, name, added)
        return new, given

    def head(self, head: Head, labels: Labels) -> dict[str, Given]:
        """As much of the model's head as `head` can use."""
        old = self.predictors[0].labels
        shared = ", ".join(name for name in labels.names if name in old.names)
        new = ", ".join(name for name in labels.names if name not in old.names)
        if old.names:
            log.info("Labels that it has: %s. New: %s", shared or "none", new or "none")
        if self._network.head.config.kind != head.config.kind:
            return {}
        return head.inherit(self._arrays("head"), places_in(old.classes, labels.classes))

    def _check_kind(self) -> None:
        kind = self._network.encoder.config.kind
        if kind != self._config.kind:
            raise InputError(
                f"{self._name} (init_from): its encoder is of the kind {kind}, and the config's "
                f"settings and learning rates are for {self._config.kind}. Use "
                f"{_CONFIGS.get(kind, f'--config.encoder.kind={kind}')}."
            )

    def _warn_of_idle_keys(self, given: Collection[str]) -> None:
        theirs = self._network.encoder.config
        for key in dataclasses.fields(theirs):
            old = getattr(theirs, key.name)
            new = getattr(self._config, key.name)
            if f"encoder.{key.name}" in given and old != new and "of_run" not in key.metadata:
                message = "encoder.%s=%r has no effect: the encoder is that of init_from, with %r."
                log.warning(message, key.name, new, old)

    def _arrays(self, module: str) -> dict[str, np.ndarray]:
        variables = variables_of(module, self.predictors[0].variables)
        return {path: np.asarray(array) for path, array in flatten_dict(variables, sep="/").items()}


def log_merge(fates: Mapping[str, str]) -> None:
    """Names the layers by what became of their weights."""
    for fate in ("kept", "grown", "drawn anew", "left out"):
        paths = (path.split("/") for path in fates if fates[path] == fate)
        layers = dict.fromkeys("/".join(parts[1:3]) for parts in paths if parts[0] == "params")
        if layers:
            log.info("Weights %s: %s", fate, ", ".join(layers))
