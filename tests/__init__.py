"""Sets the environment before anything imports JAX, for the tests and their subprocesses alike."""

import os
from pathlib import Path

_CACHE = Path(__file__).parents[1] / ".pytest_cache/nner"  # Workers and later runs share it.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ.update(
    NNER_CACHE_DIR=str(_CACHE),
    JAX_PLATFORMS="cpu",
    JAX_COMPILATION_CACHE_DIR=str(_CACHE / "compiled"),
    JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0.1",
    # Tiny models compile for much longer than they run. These two divide that time by four.
    JAX_DISABLE_MOST_OPTIMIZATIONS="1",
    XLA_FLAGS="--xla_cpu_use_fusion_emitters=false",
)
