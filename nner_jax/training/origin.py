"""The trained model that a run starts from."""

import dataclasses
import logging
from collections.abc import Collection, Mapping

import jax
import numpy as np
from flax.traverse_util import flatten_dict

from nner_jax import model_folder
from nner_jax.batching import Labels, Words
from nner_jax.batching.vocabulary import Vocabulary
from nner_jax.config import Config
from nner_jax.devices import mesh_of
from nner_jax.encoders import Encoder
from nner_jax.errors import InputError
from nner_jax.heads import Head
from nner_jax.inference import load_predictors
from nner_jax.layers.merging import Given, places_in
from nner_jax.pretrained.vectors import warn_if_foreign

log = logging.getLogger(__name__)

_CONFIGS = {"lstm": "--config=custom", "transformer": "--config=custom_transformer"}


class Origin:
    def __init__(self, config: Config, given: Collection[str] = ()) -> None:
        """`given` are the keys that the user has overridden."""
        self._name, self._config = config.init_from, config.encoder
        folder = model_folder.locate(config.init_from, "init_from")
        self.predictors = load_predictors(folder, mesh_of(jax.local_devices()[:1]))
        self._network = self.predictors[0].network
        self.fingerprint = f"sha256 {model_folder.fingerprint(folder)}"
        kind = self._network.encoder.config.kind
        if kind != config.encoder.kind:
            raise InputError(
                f"{self._name} (init_from): its encoder is of the kind {kind}, and the config's "
                f"settings and learning rates are for {config.encoder.kind}. Use "
                f"{_CONFIGS.get(kind, f'--config.encoder.kind={kind}')}."
            )
        theirs = self._network.encoder.config
        for key in dataclasses.fields(theirs):
            old, new = getattr(theirs, key.name), getattr(config.encoder, key.name)
            if f"encoder.{key.name}" in given and old != new and "of_run" not in key.metadata:
                log.warning(
                    "encoder.%s=%r has no effect: the encoder is that of init_from, with %r.",
                    *(key.name, new, old),
                )

    def encoder(self, corpus: Words) -> tuple[Encoder, dict[str, Given]]:
        """The model's encoder, with the config's dropout and the like."""
        old = self._network.encoder
        fields = (key.name for key in dataclasses.fields(old.config) if "of_run" in key.metadata)
        config = dataclasses.replace(old.config, **{x: getattr(self._config, x) for x in fields})
        if isinstance(old.lexicon, Vocabulary):
            common = Vocabulary.of(corpus, old.lexicon.lowercase, 1).words
            warn_if_foreign(self._name, common, set(old.lexicon.words).__contains__)
        new, given = old.clone(config=config).grown(corpus, self._arrays("encoder"))
        for name, part in {"words": "words", "characters": "alphabet", "tags": "tags"}.items():
            before, after = (len(getattr(each.lexicon, part, ())) for each in (old, new))
            if after > before:
                log.info(
                    "%s knows %d %s, and gets %d more", self._name, before, name, after - before
                )
        return new, given

    def head(self, head: Head, labels: Labels) -> dict[str, Given]:
        """As much of the model's head as `head` can use."""
        old = self.predictors[0].labels
        shared = [name for name in labels.names if name in old.names]
        new = [name for name in labels.names if name not in old.names]
        log.info(
            "Labels that it has: %s. New: %s", *(", ".join(x) or "none" for x in (shared, new))
        )
        if self._network.head.config.kind != head.config.kind:
            return {}
        return head.inherit(self._arrays("head"), places_in(old.classes, labels.classes))

    def _arrays(self, module: str) -> dict[str, np.ndarray]:
        variables = self.predictors[0].variables
        own = {name: group[module] for name, group in variables.items() if module in group}
        return {path: np.asarray(array) for path, array in flatten_dict(own, sep="/").items()}


def log_merge(fates: Mapping[str, str]) -> None:
    """Names the layers by what became of their weights."""
    for fate in ("kept", "grown", "drawn anew", "left out"):
        paths = (path.split("/") for path in fates if fates[path] == fate)
        layers = dict.fromkeys("/".join(parts[1:3]) for parts in paths if parts[0] == "params")
        if layers:
            log.info("Weights %s: %s", fate, ", ".join(layers))
