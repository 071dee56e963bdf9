"""The labels that each row is scored on, where a run has very many."""

import numpy as np

from nner_jax.batching.label_sampling import LabelSampler
from nner_jax.batching.targets import Targets

PERSON, WRITER, CITY = 0, 1, 2
LABELS = 30


def targets(spans, labels):
    spans, labels = np.array(spans, np.int32), np.array(labels, np.int32)
    return Targets(spans, spans, labels + 1, (labels >= 0).astype(np.float32), spans, spans)


def sampler():
    """Of five people, two are writers."""
    corpus = targets([0, 1, 2, 3, 4, 0, 1, 5], [PERSON] * 5 + [WRITER] * 2 + [CITY])
    return LabelSampler.of(corpus, LABELS, per_row=6)


def test_a_label_is_under_another_that_its_spans_have_too():
    assert np.argwhere(sampler().is_under.toarray()).tolist() == [[WRITER, PERSON]]


def test_a_row_keeps_its_own_labels_and_the_seed_decides_the_others():
    batch = targets([[0, 0, 3], [1, 0, 0]], [[PERSON, WRITER, 17], [CITY, -1, -1]])
    drawn = set()
    for seed in range(20):
        sampled = sampler().sampled(batch, [[], [25]], [seed, seed + 99])
        ids = sampled.row_labels.ids
        assert ids[0, sampled.label[0] - 1].tolist() == [PERSON, WRITER, 17]
        assert (ids[1, sampled.label[1, 0] - 1], sampled.label[1, 1]) == (CITY, 0)
        assert 25 in ids[1]
        assert (ids == sampler().sampled(batch, [[], [25]], [seed, seed + 99]).row_labels.ids).all()
        drawn.update(ids[0].tolist())
    assert len(drawn) > LABELS / 2
