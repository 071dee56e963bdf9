"""What `predict` and `serve` run: models, a list of names, and the labels that the user wants."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from nner_jax import model_folder
from nner_jax.config.validation import Decoding
from nner_jax.document import Document, split_by_size
from nner_jax.errors import InputError
from nner_jax.marking import Marking
from nner_jax.names import load_names
from nner_jax.scoring import USUAL_THRESHOLD

if TYPE_CHECKING:
    from nner_jax.inference import Model

NO_MODEL = "none"
CHUNK_CHARACTERS = 500_000


class Finder:
    """A list alone needs no JAX."""

    def __init__(
        self, models: Sequence[str], names: str | None, marking: Marking, encoding: str = ""
    ) -> None:
        named: Sequence[str | None] = models or (None,)
        chosen = [x for x in named if x != NO_MODEL or model_folder.holds_model(NO_MODEL)]
        if not chosen and names is None:
            raise InputError(f"--model={NO_MODEL} needs --names=FILE, the list to look for.")
        self._names = load_names(names, encoding)
        self._model: Model | None = None
        if chosen:
            from nner_jax import inference

            self._model = inference.Model.load(*chosen)
        known = [label for each in (self._model, self._names) if each for label in each.labels]
        marking.check(known, "--")
        self._marking, self.labels = marking, marking.names(known)
        # A folder's whole path is none of a client's business.
        paths = [PurePath(x or next(iter(model_folder.BUNDLED))) for x in chosen]
        shown = [x.parent.name if x.name == "model" and x.parent.name else x.name for x in paths]
        self.name = " and ".join(shown + ["a list of names"] * bool(self._names))
        self.threshold = self._model.threshold if self._model else USUAL_THRESHOLD

    def fingerprint(self) -> str:
        parts = [*map(model_folder.fingerprint, self._model.folders if self._model else ())]
        parts += [self._names.fingerprint[-16:]] if self._names else []
        return "+".join(part[:8] for part in parts)

    def warm_up(self) -> None:
        if self._model:
            self._model.warm_up()

    def stream(
        self, documents: Iterable[Document], decoding: Decoding, workers: int = 0
    ) -> Iterator[Document]:
        if self._model:
            found = self._model.find(documents, decoding, self._names, workers)
        elif decoding.parse:
            raise InputError("a list cannot parse. That needs a model with the RBM head.")
        else:
            found = self._listed(documents, decoding.overlap or "nested")
        return map(self._marking.relabelled, found)

    def _listed(self, documents: Iterable[Document], overlap: str) -> Iterator[Document]:
        assert self._names
        for chunk in split_by_size(documents, CHUNK_CHARACTERS):
            bare = [replace(document, entities=(), discontinuous=0) for document in chunk]
            yield from self._names.added_to(bare, overlap)
