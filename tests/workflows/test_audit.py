import json

from tests import helpers
from tests.helpers import documents, write_corpus


def test_audit_ranks_slips_of_each_kind_first(cli, tmp_path):
    line = "On day {} the {} gene was {} in {}."
    right = "[protein Tax]", "seen", "[cell T cells]"
    slips = {
        "spurious": ("Tax", "seen", "[cell T cells]"),
        "missed": ("[protein Tax]", "[cell seen]", "[cell T cells]"),
        "wrong type": ("[cell Tax]", "seen", "[cell T cells]"),
        "wrong boundary": ("[protein Tax]", "seen", "T [cell cells]"),
    }
    gold = documents([line.format(n, *x) for n, x in enumerate([*slips.values()] + [right] * 36)])
    source, config = write_corpus(tmp_path / "gold.jsonl", gold), helpers.tiny_config("")
    config.train.max_steps, config.data.folds = 100, 2
    flags = [f"--input={source}", f"--config={helpers.write_config(tmp_path / 'c.py', config)}"]
    flags.append(f"--workdir={tmp_path / 'run'}")
    status, out, _ = cli("audit", *flags)
    lines = list(map(json.loads, out.splitlines()))
    assert status == 0
    assert {x["id"]: x["kind"] for x in lines[:4]} == {
        each.id: kind for each, kind in zip(gold, slips, strict=False)
    }
    assert list(lines[0]) == ["id", "kind", "gold", "predicted", "score"]
    assert [x["score"] for x in lines] == sorted((x["score"] for x in lines), reverse=True)

    status, _, err = cli("audit", *flags, f"--output={tmp_path / 'audit.html'}")
    page = (tmp_path / "audit.html").read_text()
    assert (status, "Fold" in err, page.count("<article")) == (0, False, len(lines))
    assert cli("audit", *flags, "--output=audit.csv")[0] == 2


def test_a_name_is_expected_wherever_it_is_usually_marked():
    from nner_jax.workflows.audit import _by_other_uses

    gold = documents(["[P Tax] rose.", "[P Tax] fell.", "[P Tax]", "Tax stayed.", "[D Tax gene]"])
    beliefs = list(_by_other_uses(gold))
    assert beliefs[0] == {(0, 3, "P"): 0.5}
    assert beliefs[3:] == [{(0, 3, "P"): 0.75}, {(0, 8, "D"): 0}]
