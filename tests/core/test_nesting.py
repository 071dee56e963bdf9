from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from nner_jax.core import nesting
from tests.helpers import document

TEXT = "a b c d e f g h"
spans = st.sets(
    st.tuples(st.integers(0, 7), st.integers(0, 7), st.sampled_from("XY")).map(
        lambda span: (2 * min(span[:2]), 2 * max(span[:2]) + 1, span[2])
    ),
    max_size=7,
)


@given(spans)
def test_nesting_equals_brute_force(chosen):
    entities = document(TEXT, *chosen).entities
    pairs = [pair for a, b in combinations(entities, 2) for pair in ((a, b), (b, a))]
    inside = {e for a, b in pairs if a.start <= b.start and b.end <= a.end for e in (a, b)}
    assert nesting.nested(entities) == inside
    assert nesting.crossing(entities) == len(
        {b for a, b in pairs if a.start < b.start < a.end < b.end}
    )
    assert nesting.depth(entities) == max(
        sum(e.start <= at < e.end for e in entities) for at in range(len(TEXT))
    )
