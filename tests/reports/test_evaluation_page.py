from hypothesis import given
from hypothesis import strategies as st

import nner_jax
from nner_jax.core.document import reading_order
from nner_jax.evaluation.systems import Evaluation
from nner_jax.reports.excerpts import sides
from nner_jax.reports.pages import evaluation_page
from nner_jax.scoring.mistakes import _related, find_mistakes
from tests.helpers import document

SPANS = st.sets(
    st.tuples(st.integers(0, 25), st.integers(1, 4), st.sampled_from("AB")), max_size=30
)


@given(SPANS, SPANS)
def test_a_card_draws_a_right_entity_on_both_sides_or_on_neither(both, extra):
    gold, found = (
        document("a " * 30, *((2 * a, 2 * (a + n) - 1, x) for a, n, x in own))
        for own in (both, both | extra)
    )
    ordered = [sorted(each.entities, key=reading_order) for each in (gold, found)]
    for mistake in find_mistakes(gold, found):
        above, below = sides(gold.text, *ordered, mistake)
        shift = mistake.predicted.start - below.wrong.start
        drawn = [{e.moved(shift).key for e in side.entities} for side in (above, below)]
        assert drawn[0] == drawn[1] & {entity.key for entity in gold.entities}


def test_the_error_report_grows_with_the_mistakes_and_not_with_their_square():
    def size(words, spans, predicted):
        pair = document("word " * words, *spans), document("word " * words, *predicted)
        report = nner_jax.evaluate([pair[0]], predictions=[pair[1]])
        ranked = [(0, mistake) for mistake in find_mistakes(*pair)]
        return sum(map(len, evaluation_page(Evaluation(report, [pair]), {}, ranked)))

    def chained(count):
        return [[(10 * n + at, 10 * n + at + 9, "X") for n in range(count)] for at in (0, 5)]

    assert size(2002, *chained(1000)) < 11 * size(202, *chained(100))
    gold, predicted = (document("", *spans).entities for spans in chained(1000))
    assert len(list(_related(gold, predicted))) < 2000
    deep = [(5 * n, 5 * (120 - n) - 1) for n in range(60)]
    assert size(120, *([(*span, label) for span in deep] for label in "XY")) < 1e6
