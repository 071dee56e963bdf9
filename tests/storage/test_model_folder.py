import numpy as np

from benchmarks.recipes.compacting import compacted
from nner_jax.storage import model_folder
from nner_jax.system.paths import as_path


def test_a_table_in_eight_bits_reads_back_closely(tmp_path):
    table = np.random.default_rng(0).normal(size=(5001, 100)).astype(np.float32)
    table[0] = 0
    model_folder.write(as_path(tmp_path), compacted(model_folder.Saved({}, 0.5, {"a": table})))
    assert (tmp_path / model_folder.WEIGHTS).stat().st_size < 1.05 * table.size
    np.testing.assert_allclose(model_folder.read(as_path(tmp_path)).tensors["a"], table, atol=0.025)
