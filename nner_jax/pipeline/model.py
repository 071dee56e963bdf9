"""A trained model, as the Python API gives it to users."""

import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief
from nner_jax.inference import Predictor, saving
from nner_jax.names.loading import NameList, load_names, load_vocabulary
from nner_jax.pipeline.options import Options, check_overlap, check_threshold, chosen_labels
from nner_jax.pipeline.running import Pipeline
from nner_jax.storage.card import folder_contents, model_card
from nner_jax.storage.model_folder import CARD, Saved
from nner_jax.system.atomic import new_folder
from nner_jax.system.paths import PathLike

Texts = str | Document | Iterable[str | Document]


class Model:
    """Finds the entities in texts. `nner_jax.load` gives one."""

    def __init__(self, pipeline: Pipeline, card: bytes = b"") -> None:
        """A card's scores and credits go with the weights."""
        self._pipeline = pipeline
        self._card = card
        self._identity = uuid.uuid4().hex

    @property
    def labels(self) -> tuple[str, ...]:
        return self._pipeline.labels

    @property
    def threshold(self) -> float:
        """The score that an entity must exceed, unless a call says otherwise."""
        return self._pipeline.threshold

    @threshold.setter
    def threshold(self, threshold: float) -> None:
        check_threshold(threshold)
        predictors = self._pipeline.predictors
        self._use([replace(predictor, threshold=float(threshold)) for predictor in predictors])

    @property
    def overlap(self) -> str:
        """How entities may overlap, unless a call says otherwise."""
        return self._pipeline.predictors[0].overlap

    @overlap.setter
    def overlap(self, overlap: str) -> None:
        check_overlap(overlap)
        predictors = self._pipeline.predictors
        self._use([replace(predictor, overlap=overlap) for predictor in predictors])

    def predict(
        self,
        texts: Texts,
        *,
        threshold: float | None = None,
        overlap: str | None = None,
        parse: bool = False,
        names: NameList | None = None,
        labels: Iterable[str] | None = None,
        group: bool = False,
        link: NameList | None = None,
    ) -> list[Document]:
        """A document with its entities for each text, in order.

        An entity must score above `threshold`. `overlap` is "nested" (no crossing), "any" or
        "flat". Both default to what training chose. With `parse`, each entity of an RBM model gets
        its `head` and its `parse`. The `names` of a list are found too.
        `labels` are what `any` looks for, and for another model those of its own to keep.
        `group` gives each entity its `canonical` name, and `link` its nearest name in one list
        or several. A list is a path, a mapping or a data frame.
        """
        found = self.stream(
            texts,
            threshold=threshold,
            overlap=overlap,
            parse=parse,
            names=names,
            labels=labels,
            group=group,
            link=link,
        )
        return list(found)

    def stream(
        self,
        texts: Texts,
        *,
        threshold: float | None = None,
        overlap: str | None = None,
        parse: bool = False,
        names: NameList | None = None,
        labels: Iterable[str] | None = None,
        group: bool = False,
        link: NameList | None = None,
    ) -> Iterator[Document]:
        """As `predict`, but lazy, for inputs of any size."""
        options = Options(
            threshold=threshold,
            overlap=overlap,
            parse=parse,
            names=load_names(names),
            relabelling=chosen_labels(labels),
            group=group,
            vocabulary=load_vocabulary(link),
        )
        return self._pipeline.stream(_as_documents(texts), options)

    def warm_up(self) -> None:
        """Compiles every shape, so that no later text waits for that."""
        self._pipeline.warm_up()

    def save(self, path: PathLike, threshold: float | None = None, names: bool = False) -> None:
        """Writes a copy to a new or empty folder, optionally with another default threshold.

        With `names` it holds the hashes of the entities and sentences that it learned from.
        """
        predictors = self._pipeline.predictors
        if threshold is not None:
            check_threshold(threshold)
            predictors = [replace(old, threshold=float(threshold)) for old in predictors]
        if not names:
            predictors = saving.without_hashes(predictors)
        with new_folder(path) as folder:
            saving.save_predictors(predictors, folder)
            plain_card = model_card(self.labels, {}, folder_contents(is_public=True))
            (folder / CARD).write_bytes(self._card or plain_card.encode())

    def __reduce__(self) -> tuple[object, ...]:
        packed = saving.pack_predictors(self._pipeline.predictors)
        return _unpickle, (self._identity, packed, self._card)

    def __repr__(self) -> str:
        return f"Model(labels={list(self.labels)}, threshold={self.threshold})"

    def _use(self, predictors: Sequence[Predictor]) -> None:
        self._pipeline = Pipeline.of(predictors)
        self._identity = uuid.uuid4().hex  # Or a worker would take it for the one that it has.


def pipeline_of(model: Model) -> Pipeline:
    """What a model runs, for the layers that take a user's model."""
    return model._pipeline


# Engines unpickle a model for every task, and a new pipeline would be compiled anew.
_last_unpickled: dict[str, Pipeline] = {}


def _unpickle(identity: str, packed: Sequence[Saved], card: bytes) -> Model:
    if identity not in _last_unpickled:
        _last_unpickled.clear()
        _last_unpickled[identity] = Pipeline.of(saving.unpack_predictors(packed, "a pickled model"))
    return Model(_last_unpickled[identity], card)


def _as_documents(texts: Texts) -> Iterator[Document]:
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        raise InputError(
            f"texts is a {type(texts).__name__}. Pass its values, or the column of the texts."
        )
    if isinstance(texts, bytes) or not isinstance(texts, Document | Iterable):
        raise InputError(f"texts is {brief(texts)}, but must be strings or Documents.")
    if hasattr(texts, "items"):  # A column of pandas, whose index gives the ids.
        return (_as_document(text, index, _as_id(index)) for index, text in texts.items())
    several = [texts] if isinstance(texts, str | Document) else texts
    return (_as_document(text, index, str(index + 1)) for index, text in enumerate(several))


def _as_id(index: object) -> str | int:
    return int(index) if isinstance(index, Integral) else str(index)


def _as_document(text: str | Document, index: object, name: str | int) -> Document:
    if isinstance(text, str):
        return Document(str(text), id=name)
    if isinstance(text, Document) and isinstance(text.text, str):
        return text
    raise InputError(f"texts[{index!r}] is {brief(text)}, but must be a string or a Document.")
