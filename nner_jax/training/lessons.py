"""Plain text as a source, shard by shard, with the answers that a subclass gives."""

import functools
import json
import logging
from collections.abc import Callable, Sequence

import jax
import numpy as np
from etils import epath

from nner_jax.batching import Examples, Plan, Rows, Targets, Words, split_documents
from nner_jax.batching.targets import Answers, soft_targets
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.files import write_whole
from nner_jax.marking import COMPLETE
from nner_jax.progress import counted
from nner_jax.training import hosts
from nner_jax.training.plain_text import PlainText, read_shard, write_shard
from nner_jax.training.sources import TAUGHT, Course, Packing, Source, Syllabus

log = logging.getLogger(__name__)

SAMPLE_SHARDS = 8


class Lessons(Source):
    pace = TAUGHT
    kind = ""  # Names the files of its answers. Without answers, only an encoder learns.
    fingerprint = ""  # Of what gives them.
    marking = COMPLETE

    def __init__(self, text: PlainText) -> None:
        self.text = text

    def documents(self, shard: int) -> list[Document]:
        return self.text.documents(shard)

    def answer(self, documents: Sequence[Document]) -> Answers:
        return [[] for _ in documents]

    def prepare(self) -> None:
        """Fills the workdir with the answers that it lacks. The hosts share the work."""
        if self.kind:
            own = range(len(self.text.sizes()))[jax.process_index() :: jax.process_count()]
            if missing := [shard for shard in own if not self._answers(shard).exists()]:
                log.info("%s labels the plain text", self.name)
            for shard in counted(missing, "shards", len(missing)):
                write_shard(self._answers(shard), self.answer(self.documents(shard)))
            hosts.wait_for_all()

    def sample(self) -> list[Document]:
        return [each for shard in self._sampled() for each in self.documents(shard)]

    def targets(self, words: Words, syllabus: Syllabus) -> Targets:
        targets = self._targets(self._sampled(), words, syllabus)
        if self.kind and not len(targets.first):
            raise InputError(f"{self.name}: it finds no entity in data.unlabelled.")
        return targets

    def courses(self, syllabus: Syllabus, packing: Packing) -> list[Course]:
        def load(shard: int) -> tuple[Examples, Plan]:
            words = split_documents(self.documents(shard), syllabus.text)
            return packing.of(words, self._targets([shard], words, syllabus))

        rules = syllabus.text
        key = f"{packing.rows}x{packing.row_length}-{rules.skip_emoji:d}{rules.skip_markup:d}"
        return [_ShardEpochs(self.text, load, f"{key}-{self.kind}", packing.seed)]

    def _sampled(self) -> list[int]:
        """Shards from all over the text."""
        count = len(self.text.sizes())
        return np.linspace(0, count - 1, min(count, SAMPLE_SHARDS)).astype(int).tolist()

    def _targets(self, shards: Sequence[int], words: Words, syllabus: Syllabus) -> Targets:
        documents = [document for shard in shards for document in self.documents(shard)]
        stored = (each for shard in shards for each in read_shard(self._answers(shard)))
        answers = list(stored) if self.kind else self.answer(documents)
        unmarked = syllabus.unmarked([self.marking] * len(documents), self.labels.names)
        return soft_targets(words, documents, answers, syllabus.labels)._replace(unmarked=unmarked)

    def _answers(self, shard: int) -> epath.Path:
        return self.text.folder / f"{shard}.{self.kind}.json.gz"


class _ShardEpochs:
    """Passes over the shards, each in an order of its own."""

    weight = 1.0

    def __init__(
        self, text: PlainText, load: Callable[[int], tuple[Examples, Plan]], key: str, seed: int
    ) -> None:
        """`key` names all that the numbers of batches depend on, besides the workdir's config."""
        self._load, self._seed = functools.lru_cache(1)(load), seed
        self._batches = functools.lru_cache(1)(self._shuffled)
        path, shards = text.folder / f"batches-{key}.json", range(len(text.sizes()))

        def count() -> None:
            if not path.exists():
                counts = [load(x)[1].batch_count for x in counted(shards, "shards", len(shards))]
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
