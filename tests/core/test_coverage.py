from nner_jax.core.coverage import Coverage, judged_part
from tests.helpers import documents, named


def test_flat_gold_does_not_judge_inner_names():
    gold, found = documents(
        ["[ORG Bank of Peru] in Lima", "[ORG Bank of [LOC Peru]] in [LOC Lima]"]
    )
    judged = judged_part(Coverage(partial="inside").attached_to(gold), found)
    assert named([judged]) == [[("Bank of Peru", "ORG"), ("Lima", "LOC")]]
