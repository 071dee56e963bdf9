import numpy as np
import pytest

from nner_jax import InputError
from nner_jax.nn.layers.merging import Given, apply_merge, places_in, plan_merge

OLD = np.arange(9, dtype=np.float32).reshape(3, 3)


def test_arrays_are_kept_grown_drawn_or_left_out():
    drawn = {name: np.full((3, 3), -1, np.float32) for name in ("same", "moved", "misfit", "new")}
    places = places_in(["a", "b"], ["b", "c"])
    merge = plan_merge(
        drawn,
        {
            "same": Given(OLD, {0: np.arange(3)}),
            "moved": Given(OLD, {0: places, 1: places}),
            "misfit": Given(OLD[:2], optional=True),
            "gone": Given(OLD, optional=True),
        },
    )
    assert list(merge.fates.values()) == ["kept", "grown", "drawn anew", "drawn anew", "left out"]
    merged = {name: array.tolist() for name, array in apply_merge(drawn, merge.arrays).items()}
    assert merged["same"] == OLD.tolist()
    assert merged["moved"] == [[0, 2, -1], [6, 8, -1], [-1, -1, -1]]
    assert merged["misfit"] == merged["new"] == drawn["new"].tolist()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"a": Given(OLD[:1])}, r"a is float32\[1, 3\], and the network has float32\[3, 3\]"),
        ({"a": Given(OLD.astype(np.int32))}, "a is int32"),
        ({"b": Given(OLD)}, "no place for it"),
    ],
)
def test_a_required_array_must_fit(given, message):
    with pytest.raises(InputError, match=message):
        plan_merge({"a": OLD}, given)
