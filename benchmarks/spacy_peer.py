"""spaCy's span categoriser in its efficiency config, with spans of 1 to 10 words."""

import random
from collections.abc import Sequence
from pathlib import Path

import spacy
from spacy.cli.init_config import init_config
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_model_from_config, minibatch

from benchmarks.timing import Work
from nner_jax import Document, Entity
from nner_jax.text import count_words


class SpanCat:
    """It keeps its own tokeniser, which makes fewer tokens. Both sides count our words."""

    def __init__(self, documents: Sequence[Document]) -> None:
        spacy.util.fix_random_seed(0)
        config = init_config(lang="en", pipeline=["spancat"], optimize="efficiency")
        config["components"]["spancat"]["suggester"]["sizes"] = list(range(1, 11))
        self._nlp = load_model_from_config(config, auto_fill=True)
        by_length = sorted(documents, key=lambda document: len(document.text))
        self._examples = [self._example(document) for document in by_length]
        self._optimizer = self._nlp.initialize(lambda: self._examples)

    def training(self, batch_size: int) -> Work:
        words = sum(count_words(example.text) for example in self._examples)

        def work() -> int:
            for batch in minibatch(self._examples, batch_size):
                self._nlp.update(batch, drop=0.1, sgd=self._optimizer)
            return words

        return work

    def learn(self, folder: Path) -> None:
        """Trains for one epoch, which is enough to be timed and no more, and saves the result."""
        random.Random(0).shuffle(self._examples)
        self.training(8)()
        with self._nlp.use_params(self._optimizer.averages):
            self._nlp.to_disk(folder)

    def _example(self, document: Document) -> Example:
        gold: Doc = self._nlp.make_doc(document.text)
        gold.spans["sc"] = [
            gold.char_span(entity.start, entity.end, entity.label, alignment_mode="expand")
            for entity in document.entities
        ]
        return Example(self._nlp.make_doc(document.text), gold)


def predict(nlp: spacy.Language, texts: Sequence[str], batch_size: int = 32) -> list[Document]:
    documents = []
    for text, doc in zip(texts, nlp.pipe(texts, batch_size=batch_size), strict=True):
        spans = doc.spans["sc"]
        entities = tuple(Entity(span.start_char, span.end_char, span.label_, "") for span in spans)
        documents.append(Document(text, entities))
    return documents


def predicting(nlp: spacy.Language, texts: Sequence[str], batch_size: int) -> Work:
    by_length = sorted(texts, key=len)
    words = sum(map(count_words, texts))

    def work() -> int:
        predict(nlp, by_length, batch_size)
        return words

    return work
