import numpy as np

from nner_jax.batching import Labels
from nner_jax.batching.targets import gold_targets
from nner_jax.text.words import split_documents
from tests.helpers import documents


def test_a_second_label_scores_only_together_with_the_first():
    scores = Labels(("A", "B", "C"), (("A", "B"),)).scores(np.array([[0.3, 0.1, 0.35, 0.2]]))
    np.testing.assert_allclose(scores, [[0.5, 0.2, 0]])


def test_a_rare_slip_makes_no_class_and_favours_neither_label():
    slip, plain = documents(["[A [B x]]", "[A x]"])
    assert Labels.of([slip, *[plain] * 500]).classes == (("A",), ("B",), ("A", "B"))
    labels = Labels.of([slip, *[plain] * 5000])
    targets = gold_targets(split_documents([slip]), [slip], labels)
    assert (targets.label.tolist(), targets.weight.tolist()) == ([1, 2], [0.5, 0.5])
    assert Labels.of([slip] * 20 + [plain] * 50_000).combinations == (("A", "B"),)
