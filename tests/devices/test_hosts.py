import signal

import pytest

from nner_jax.config.joining import Joining
from nner_jax.core.errors import InputError, PreemptedError
from nner_jax.devices import hosts
from nner_jax.devices.joining import _connect, gpu_share


def test_a_signal_after_the_last_step_is_not_lost():
    with pytest.raises(PreemptedError), hosts.stop_requests():
        signal.raise_signal(signal.SIGTERM)


def test_the_coordinator_listens_only_where_it_was_asked_to(monkeypatch):
    monkeypatch.delenv("JAX_COORDINATOR_BIND_ADDRESS", raising=False)
    asked = {}
    monkeypatch.setattr("jax.distributed.initialize", lambda *_, **named: asked.update(named))
    monkeypatch.setattr("jax.config.update", lambda *_: None)
    _connect(Joining(False, "10.1.2.3:9", 2, 0))
    assert asked["coordinator_bind_address"] == "10.1.2.3:9"


def test_processes_of_one_machine_take_different_gpus():
    assert [list(gpu_share(4, place, 2)) for place in range(2)] == [[0, 1], [2, 3]]
    with pytest.raises(InputError, match="CUDA_VISIBLE_DEVICES"):
        gpu_share(1, 0, 2)
