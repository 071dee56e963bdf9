"""The spaCy component "nner_jax". spaCy imports this module whenever it starts, so it is light."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans

from nner_jax import api
from nner_jax.core.document import Document, Entity
from nner_jax.pipeline import Pipeline
from nner_jax.storage import model_folder
from nner_jax.storage.locating import locate

if TYPE_CHECKING:
    from nner_jax.pipeline.model import Model

log = logging.getLogger(__name__)
_EXTENSIONS = ("canonical", "link_score")


@Language.factory(
    "nner_jax",
    default_config={
        "model": None,
        "threshold": None,
        "spans_key": "sc",
        "labels": None,
        "group": False,
        "link": None,
    },
    assigns=["doc.spans", "doc.ents"],
)
def make_pipe(
    nlp: Language,
    name: str,
    model: str | None,
    threshold: float | None,
    spans_key: str,
    labels: list[str] | None,
    group: bool,
    link: str | list[str] | None,
) -> "NnerPipe":
    for name in _EXTENSIONS:
        if not Span.has_extension(name):
            Span.set_extension(name, default=None)
    options = {"threshold": threshold, "labels": labels, "group": group, "link": link}
    return NnerPipe(model, spans_key, options)


class NnerPipe:
    """Puts a model's entities into a span group of each `Doc`, and the outermost into `ents`."""

    def __init__(self, model: str | None, spans_key: str, options: dict[str, Any]) -> None:
        """`options` are for `Model.stream`."""
        self._name = model
        self._options = options
        self._spans_key = spans_key
        self._saved: list[model_folder.Saved] = []
        self._card = b""
        self._has_warned = False

    @cached_property
    def _model(self) -> "Model":
        """Made late, since spaCy may yet fork, and a saved pipeline brings its own copy."""
        if not self._saved:
            return api.load(self._name)
        from nner_jax.inference.saving import unpack_predictors
        from nner_jax.pipeline.model import Model

        predictors = unpack_predictors(self._saved, "the spaCy pipeline's model")
        self._saved = []
        return Model(Pipeline.of(predictors), self._card)

    def __call__(self, doc: Doc) -> Doc:
        (annotated,) = self.pipe([doc])
        return annotated

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        """The model makes its own batches."""
        waiting, read = tee(docs)
        for found in self._model.stream((doc.text for doc in read), **self._options):
            yield self._annotated(next(waiting), found)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        model = self._model
        shutil.rmtree(path, ignore_errors=True)  # spaCy's components replace their own folders.
        model.save(path)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "NnerPipe":
        folder = locate(path)
        self._saved = model_folder.read_all(folder)
        self._card = model_folder.read_card([folder])
        vars(self).pop("_model", None)
        return self

    def _annotated(self, doc: Doc, found: Document) -> Doc:
        spans = [self._span(doc, entity) for entity in found.entities]
        attrs = {
            "scores": [entity.score for entity in found.entities],
            "offsets": [entity.span for entity in found.entities],
        }
        doc.spans[self._spans_key] = SpanGroup(doc, name=self._spans_key, attrs=attrs, spans=spans)
        if not doc.ents:
            doc.set_ents(filter_spans(spans), default="outside")
        return doc

    def _span(self, doc: Doc, entity: Entity) -> Span:
        span = doc.char_span(*entity.key, entity.kb_id or 0, alignment_mode="expand")
        for name in _EXTENSIONS:
            if (value := getattr(entity, name)) is not None:
                span._.set(name, value)
        if span.text != entity.text and not self._has_warned:
            self._has_warned = True
            log.warning(
                "%r cuts a token of spaCy's, and is widened to %r. The span group's "
                'attrs["offsets"] has the exact offsets of every entity.',
                entity.text,
                span.text,
            )
        return span
