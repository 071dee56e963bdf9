"""Plain text as a source, shard by shard, with the soft labels that a subclass gives it."""

import functools
import json
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np

from nner_jax.batching import Examples, Plan, Rows, Targets
from nner_jax.batching.targets import SoftLabels, soft_targets
from nner_jax.core.coverage import COMPLETE
from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.devices import hosts
from nner_jax.sources.base import PREDICTED_BUDGET, Packing, Sampler, Source
from nner_jax.sources.label_set import LabelSet
from nner_jax.sources.plain_text import PlainText
from nner_jax.system.atomic import write_whole
from nner_jax.system.progress import counted
from nner_jax.text import Words, split_documents

SAMPLE_SHARDS = 8


class LabelledText(Source):
    """By itself it gives no labels, and then only an encoder learns."""

    budget = PREDICTED_BUDGET
    kind = ""  # Names its files in the workdir.
    coverage = COMPLETE

    def __init__(self, text: PlainText) -> None:
        self.text = text

    def documents(self, shard: int) -> list[Document]:
        return self.text.documents(shard)

    def prepare(self) -> None:
        """Does, once the text is stored, what need not be done again on resuming."""

    def sample(self) -> list[Document]:
        return self._documents_of(self._sampled_shards())

    def as_given(self) -> Iterator[Document]:
        for shard in self._sampled_shards():
            yield from self.text.documents(shard)

    def targets(self, words: Words, label_set: LabelSet) -> Targets:
        targets = self._targets(self._sampled_shards(), words, label_set)
        if self.kind and not len(targets.first):
            raise InputError(f"{self.name}: it finds no entity in data.unlabelled.")
        return targets

    def samplers(self, label_set: LabelSet, packing: Packing) -> list[Sampler]:
        def load(shard: int) -> tuple[Examples, Plan]:
            words = split_documents(self.documents(shard), packing.text)
            return packing.of(words, self._targets([shard], words, label_set))

        skipped = f"{packing.text.skip_emoji:d}{packing.text.skip_markup:d}"
        key = f"{packing.rows}x{packing.row_length}-{skipped}-{self.kind}"
        return [_ShardEpochs(load, _batch_counts(self.text, load, key), packing.seed)]

    def _sampled_shards(self) -> list[int]:
        """Shards from all over the text."""
        count = self.text.shard_count()
        return np.linspace(0, count - 1, min(count, SAMPLE_SHARDS)).astype(int).tolist()

    def _documents_of(self, shards: Sequence[int]) -> list[Document]:
        return [document for shard in shards for document in self.documents(shard)]

    def _targets(self, shards: Sequence[int], words: Words, label_set: LabelSet) -> Targets:
        documents = self._documents_of(shards)
        soft_labels = list(chain.from_iterable(map(self.soft_labels, shards)))
        targets = soft_targets(words, documents, soft_labels, label_set.labels)
        unmarked = label_set.unmarked([self.coverage] * len(documents), self.labels.names)
        return targets._replace(unmarked=unmarked)

    def soft_labels(self, shard: int) -> SoftLabels:
        return [[] for _ in self.documents(shard)]


LoadShard = Callable[[int], tuple[Examples, Plan]]


def _batch_counts(text: PlainText, load: LoadShard, key: str) -> list[int]:
    """How many batches each shard has. The workdir keeps that, since it takes a pass to tell.

    `key` names all that the numbers depend on, besides the workdir's config.
    """
    path = text.folder / f"batches-{key}.json"

    def write_if_missing() -> None:
        if not path.exists():
            shards = counted(range(text.shard_count()), "shards", text.shard_count())
            counts = [plan.batch_count for _, plan in map(load, shards)]
            write_whole(path, json.dumps(counts).encode())

    hosts.on_primary(write_if_missing)
    return list(json.loads(path.read_bytes()))


class _ShardEpochs:
    """A sampler that holds one shard at a time, and takes them in a new order for each pass."""

    weight = 1.0

    def __init__(self, load: LoadShard, batch_counts: Sequence[int], seed: int) -> None:
        self.batch_count = sum(batch_counts)
        self._counts = np.array(batch_counts)
        self._seed = seed
        self._load = functools.lru_cache(1)(load)
        self._batches = functools.lru_cache(1)(self._shuffled)

    def batch(self, number: int) -> tuple[Examples, Rows]:
        epoch, index = divmod(number, self.batch_count)
        order = np.random.default_rng([self._seed, epoch]).permutation(len(self._counts))
        ends = np.cumsum(self._counts[order])
        place = np.searchsorted(ends, index, "right")
        shard = int(order[place])
        first = ends[place] - self._counts[shard]
        examples, _ = self._load(shard)
        return examples, self._batches(epoch, shard)[index - first]

    def _shuffled(self, epoch: int, shard: int) -> list[Rows]:
        _, plan = self._load(shard)
        return plan.batches(np.random.default_rng([self._seed, epoch, shard, 1]))
