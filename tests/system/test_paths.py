import pytest

from nner_jax.system.paths import as_path, is_local, real_path


@pytest.mark.parametrize("path", ["/s3/a", "/gs/a/b", "/az", "/hf/a"])
def test_a_local_folder_may_have_a_buckets_name(path):
    assert is_local(as_path(path) / "c")
    assert is_local(real_path(as_path(path)).parent / "c") or path == "/az"
