"""The spaCy component "nner_jax". spaCy imports this module whenever it starts, so it is light."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup
from spacy.util import minibatch

from nner_jax import api, model_folder
from nner_jax.document import Document

log = logging.getLogger(__name__)


@Language.factory(
    "nner_jax",
    default_config={"model": None, "threshold": None, "spans_key": "sc"},
    assigns=["doc.spans"],
)
def make_pipe(
    nlp: Language, name: str, model: str | None, threshold: float | None, spans_key: str
) -> "NnerPipe":
    return NnerPipe(model, threshold, spans_key)


class NnerPipe:
    def __init__(self, folder: str | None, threshold: float | None, spans_key: str) -> None:
        self._folder, self._threshold, self._spans_key = folder, threshold, spans_key
        self._saved: list[model_folder.Saved] = []
        self._has_warned = False

    @cached_property
    def _model(self) -> Any:
        """Made late, since spaCy may yet fork, and a saved pipeline brings its own copy."""
        from nner_jax.inference import Model, storage

        saved, self._saved = self._saved, []
        return Model(*storage.unpack_predictors(saved)) if saved else api.load(self._folder)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            found = self._model.predict([doc.text for doc in batch], threshold=self._threshold)
            yield from map(self._annotated, batch, found)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        model = self._model
        shutil.rmtree(path, ignore_errors=True)  # spaCy's components replace their own folders.
        model.save(path)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "NnerPipe":
        self._saved = model_folder.read_all(model_folder.locate(path))
        vars(self).pop("_model", None)
        return self

    def _annotated(self, doc: Doc, found: Document) -> Doc:
        entities = found.entities
        spans: Any = [
            doc.char_span(*e.key, e.kb_id or 0, alignment_mode="expand") for e in entities
        ]
        for span, entity in zip(spans, entities, strict=True):
            if span.text != entity.text and not self._has_warned:
                self._has_warned = True
                log.warning(
                    "%r cuts a token of spaCy's, and is widened to %r. The span group's "
                    'attrs["offsets"] has the exact offsets of every entity.',
                    *(entity.text, span.text),
                )
        attrs = {"scores": [e.score for e in entities], "offsets": [e.key[:2] for e in entities]}
        doc.spans[self._spans_key] = SpanGroup(doc, name=self._spans_key, attrs=attrs, spans=spans)
        return doc
