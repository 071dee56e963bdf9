import signal

import pytest

from nner_jax.core.errors import PreemptedError
from nner_jax.devices import hosts
from nner_jax.devices.hosts import bind_address


def test_only_a_loopback_coordinator_listens_on_its_own_name():
    names = ["127.0.0.1:9", "localhost:9", "[::1]:9", "node-1:9", "127.example.org:9", None]
    assert list(map(bind_address, names)) == [*names[:3], None, None, None]


def test_a_signal_after_the_last_step_is_not_lost():
    with pytest.raises(PreemptedError), hosts.stop_requests():
        signal.raise_signal(signal.SIGTERM)
