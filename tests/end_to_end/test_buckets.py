"""No client library can reach out of a network namespace that has only loopback."""

import shlex
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT


@pytest.mark.parametrize("chosen", ["not 2", "2"], ids=["one host", "two hosts"])
def test_buckets(chosen, tmp_path):
    inside = ["unshare", "--net", "--map-root-user", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*inside, "ip link set lo up"]).returncode:
        pytest.skip("needs a network namespace of its own (unshare and ip), so that nothing leaves")
    scenario = [sys.executable, "-m", "pytest", "tests/end_to_end/bucket_scenario.py", "-k", chosen]
    command = f"ip link set lo up && {shlex.join([*scenario, f'--basetemp={tmp_path}/inner'])}"
    done = subprocess.run([*inside, command], cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-5000:]
