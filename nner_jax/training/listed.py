"""A list of names as a source: its matches in the plain text are right, and more is unmarked."""

from collections.abc import Sequence
from dataclasses import replace

from nner_jax.abbreviations import definitions
from nner_jax.batching import Labels
from nner_jax.batching.answers import Answers, answers_in
from nner_jax.config import Config
from nner_jax.document import Document
from nner_jax.marking import Marking
from nner_jax.names import Names, load_names
from nner_jax.overlaps import longest_first
from nner_jax.training.lessons import Lessons
from nner_jax.training.plain_text import PlainText
from nner_jax.training.sources import PARTIAL_THRESHOLD, Pace


class Listed(Lessons):
    kind = "names"
    overlap: str
    pace = Pace(300, 1, 60)
    marking = Marking(partial=True)
    abbreviations = True
    threshold = PARTIAL_THRESHOLD

    def __init__(self, config: Config, text: PlainText, overlap: str) -> None:
        super().__init__(text)
        self._names, self.name = (
            load_names(config.data.names, config.data.encoding),
            f"{config.data.names} (data.names)",
        )
        self.labels, self.overlap = Labels(self._names.labels), overlap
        self.fingerprint = self._names.fingerprint

    def answer(self, documents: Sequence[Document]) -> Answers:
        """A short form counts in the whole shard, since a file may not keep articles together."""
        found = list(self._names.added_to(documents, self.overlap))
        shorts = [
            (x, e.label, None) for d in found for x, own in definitions(d).items() for e in own
        ]
        if shorts:
            for index, more in enumerate(Names(shorts, self.name).matches(documents)):
                taken = {entity.key[:2] for entity in found[index].entities}
                new = [entity for entity in more.entities if entity.key[:2] not in taken]
                found[index] = replace(
                    more, entities=longest_first(found[index].entities, new, self.overlap)
                )
        return [answers_in(document, self.labels) for document in found]
