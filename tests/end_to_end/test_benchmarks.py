import pytest

from benchmarks import accelerator, accuracy
from benchmarks.tables import TABLES, Row, Table
from nner_jax.config import resolve
from tests import helpers


def test_every_row_is_valid_and_has_a_workdir_of_its_own():
    # Tables may share a run.
    rows = {repr(row[:3]): row for table in TABLES.values() for row in table.rows}.values()
    assert len({row.name for row in rows}) == len(rows)
    assert len({resolve(row.config, row.overrides) for row in rows}) == len(rows)


def test_a_table_trains_what_is_missing_and_refuses_a_stale_run(tmp_path):
    corpus = helpers.write_corpus(tmp_path / "corpus.jsonl")
    config = helpers.write_config(tmp_path / "config.py", helpers.tiny_config(corpus))
    row = Row("tiny", str(config), {})
    table = Table({"F1": "test.f1", "Limit": "test.max_span_length", "None": "test.absent"}, [row])
    lines = list(accuracy.markdown(table, tmp_path))
    assert (lines[0], lines[2]) == ("| Run | F1 | Limit | None |", "| tiny | 100.00 | 8 |  |")

    cost = (tmp_path / "tiny-0/cost.json").read_text()
    assert list(accuracy.markdown(table, tmp_path)) == lines
    assert (tmp_path / "tiny-0/cost.json").read_text() == cost

    corpus.write_bytes(corpus.read_bytes().split(b"\n", 1)[1])
    with pytest.raises(SystemExit, match="status 2"):
        list(accuracy.markdown(table, tmp_path))


def test_the_command_that_measures_an_accelerator_in_small():
    report = accelerator.measure("transformer", "bensc", small=True)
    assert report["difference"] < accelerator.TOLERANCE
    for work in report["train"], report["predict"]:
        assert min(work["words_a_second"], work["compile_seconds"], work["busy"]) > 0
