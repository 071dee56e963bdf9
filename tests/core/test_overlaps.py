from hypothesis import given
from hypothesis import strategies as st

from nner_jax.core.document import Entity
from nner_jax.core.overlaps import compatible, overlap_in
from tests.helpers import document


def test_the_default_overlap_follows_the_data():
    assert overlap_in([document("a b c", (0, 1, "X"), (0, 1, "Y"), (2, 3, "X"))]) == "flat"
    assert overlap_in([document("a b c", (0, 3, "X"), (2, 3, "X"))]) == "nested"
    assert overlap_in([document("a b c", (0, 3, "X"), (2, 5, "X"))]) == "any"


@given(
    st.lists(st.tuples(st.integers(0, 8), st.integers(1, 5)), unique=True, max_size=12),
    st.sampled_from(["nested", "flat", "any"]),
)
def test_the_choice_equals_a_plain_greedy_one(best_first, overlap):
    def clash(a, b):
        overlapping = a[0] < b[1] and b[0] < a[1]
        nested = (a[0] - b[0]) * (a[1] - b[1]) <= 0
        return {"nested": overlapping and not nested, "flat": overlapping, "any": False}[overlap]

    spans = [(start, start + length) for start, length in best_first]
    expected = []
    for span in spans:
        if not any(clash(span, other) for other in expected):
            expected.append(span)
    entities = [Entity(*span, "X", "") for span in spans]
    kept = compatible(entities, [-rank for rank in range(len(spans))], overlap)
    assert [entity.span for entity in kept] == sorted(expected, key=lambda s: (s[0], -s[1]))
