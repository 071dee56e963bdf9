"""The batches of plain text that a run learns from, with the answers of its teachers if any."""

import functools
import json
import logging
from collections.abc import Callable, Sequence

import jax
import numpy as np
from etils import epath

from nner_jax.batching import Examples, Labels, Plan, Rows, Targets, Words, split_documents
from nner_jax.document import Document
from nner_jax.files import write_whole
from nner_jax.progress import counted
from nner_jax.training import hosts
from nner_jax.training.plain_text import PlainText, read_shard, write_shard
from nner_jax.training.sources import Course, Pace, Packing, Source, Syllabus
from nner_jax.training.teachers import Teachers, soft_targets

log = logging.getLogger(__name__)

SAMPLE_SHARDS = 8


class Lessons(Source):
    pace = Pace(2000, 1, 60)

    def __init__(self, text: PlainText, teachers: Teachers | None) -> None:
        self.text, self.teachers = text, teachers
        if teachers:
            self.labels, self.overlap = teachers.labels, teachers.overlap
            self.threshold, self.seen = teachers.threshold, teachers.seen

    def prepare(self, annotated: Sequence[Document]) -> None:
        """Fills the workdir with what it lacks. The hosts share the teachers' work."""
        hosts.on_primary(lambda: self.text.store(annotated))
        if self.teachers:
            own = range(len(self.text.sizes()))[jax.process_index() :: jax.process_count()]
            if missing := [shard for shard in own if not self._answers(shard).exists()]:
                log.info("The teacher labels the plain text")
            for shard in counted(missing, "shards", len(missing)):
                write_shard(self._answers(shard), self.teachers.answer(self.text.documents(shard)))
            hosts.wait_for_all()

    def sample(self) -> list[Document]:
        return [each for shard in self._sampled() for each in self.text.documents(shard)]

    def targets(self, words: Words, syllabus: Syllabus) -> Targets:
        return self._targets(self._sampled(), words, syllabus.labels)

    def courses(self, syllabus: Syllabus, packing: Packing) -> list[Course]:
        def load(shard: int) -> tuple[Examples, Plan]:
            words = split_documents(self.text.documents(shard), syllabus.text)
            return packing.of(words, self._targets([shard], words, syllabus.labels))

        rules = syllabus.text
        key = f"{packing.rows}x{packing.row_length}-{rules.skip_emoji:d}{rules.skip_markup:d}"
        return [_ShardEpochs(self.text, load, key, packing.seed)]

    def _sampled(self) -> list[int]:
        """Shards from all over the text."""
        count = len(self.text.sizes())
        return np.linspace(0, count - 1, min(count, SAMPLE_SHARDS)).astype(int).tolist()

    def _targets(self, shards: Sequence[int], words: Words, labels: Labels) -> Targets:
        documents = [document for shard in shards for document in self.text.documents(shard)]
        if not self.teachers:
            return soft_targets(words, documents, [[] for _ in documents], labels)
        answers = [each for shard in shards for each in read_shard(self._answers(shard))]
        return soft_targets(words, documents, answers, labels)

    def _answers(self, shard: int) -> epath.Path:
        return self.text.folder / f"{shard}.teacher.json.gz"


class _ShardEpochs:
    """Passes over the shards, each in an order of its own."""

    def __init__(
        self, text: PlainText, load: Callable[[int], tuple[Examples, Plan]], key: str, seed: int
    ) -> None:
        """`key` names all that the numbers of batches depend on, besides the workdir's config."""
        self._load, self._seed = functools.lru_cache(1)(load), seed
        self._batches = functools.lru_cache(1)(self._shuffled)
        path, shards = text.folder / f"batches-{key}.json", range(len(text.sizes()))

        def count() -> None:
            if not path.exists():
                counts = [
                    self._load(x)[1].batch_count for x in counted(shards, "shards", len(shards))
                ]
                write_whole(path, json.dumps(counts).encode())

        hosts.on_primary(count)
        self._counts = np.array(json.loads(path.read_bytes()))
        self.batch_count = int(self._counts.sum())

    def batch(self, number: int) -> tuple[Examples, Rows]:
        epoch, index = divmod(number, self.batch_count)
        order = np.random.default_rng([self._seed, epoch]).permutation(len(self._counts))
        ends = np.cumsum(self._counts[order])
        place = np.searchsorted(ends, index, "right")
        shard = int(order[place])
        return self._load(shard)[0], self._batches(epoch, shard)[index - ends[place]]

    def _shuffled(self, epoch: int, shard: int) -> list[Rows]:
        return self._load(shard)[1].batches(np.random.default_rng([self._seed, epoch, shard, 1]))
