"""Runs against an emulated bucket. test_buckets.py starts this in its own network namespace."""

import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import nner_jax
from nner_jax.system.paths import as_path, children
from tests import helpers
from tests.end_to_end.test_distributed import short_config, start_hosts
from tests.processes import finish, signal_at, start

PORT = 9023


@pytest.fixture(scope="module")
def bucket():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    server = subprocess.Popen(
        [sys.executable, "-m", "tests.end_to_end.bucket_emulator", str(PORT), "runs"]
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{PORT}")
        patch.setenv("TENSORSTORE_GCS_HTTP_URL", f"http://127.0.0.1:{PORT}")
        patch.setenv("FSSPEC_GCS", '{"token": "anon"}')
        patch.setenv("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")  # The emulator has no gRPC.
        patch.setenv("NO_GCE_CHECK", "true")
        patch.setenv("GCE_METADATA_ROOT", f"127.0.0.1:{PORT}")
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", PORT)) == 0:
                    break
            time.sleep(0.1)
        yield as_path("gs://runs")
    server.kill()


@pytest.mark.parametrize("hosts", [1, 2])
def test_a_killed_run_resumes_from_the_bucket_alone(hosts, bucket, corpus, tmp_path):
    config, workdir = short_config(corpus, tmp_path), bucket / f"hosts-{hosts}"

    def run(folder, prelude=""):
        flags = config, f"--workdir={folder}"
        if hosts == 1:
            return [start(*flags, prelude=prelude)]
        return start_hosts(*flags, preludes=[prelude] * 2)

    for process in run(tmp_path / "whole"):
        finish(process)
    for process in run(workdir, signal_at(10, "SIGKILL")):
        finish(process, None if hosts > 1 else -signal.SIGKILL)
    assert not Path(helpers.ROOT, "gs:").exists()
    assert [path.name for path in children(workdir / "checkpoints")] == ["4", "8"]
    # Without its marker, a checkpoint was cut off while it was written.
    (workdir / "checkpoints/12/progress/metadata").write_text("{}")
    if hosts == 1:
        (workdir / "checkpoints/8/progress/metadata").write_text("{")
    logs = [finish(process)[1] for process in run(workdir)]
    assert f"Resuming at step {4 * hosts}" in logs[0]
    assert logs[0].count("is damaged") == 2 - hosts
    assert helpers.weights(workdir) == helpers.weights(tmp_path / "whole")
    assert helpers.metrics(workdir, "train/loss") == helpers.metrics(
        tmp_path / "whole", "train/loss"
    )
    assert nner_jax.load(str(workdir)).labels == ("DNA", "cell", "protein")


def test_data_is_read_from_and_written_to_a_bucket(bucket, corpus, cli):
    with corpus.open("rb") as source, (bucket / "data/part/a.jsonl").open("wb") as stream:
        shutil.copyfileobj(source, stream)
    files = sys.modules["gcsfs"].GCSFileSystem()
    for placeholder in ("runs/data/", "runs/data/part/"):  # As the console makes folders.
        files.pipe_file(placeholder, b"")
    assert nner_jax.read("gs://runs/data") == nner_jax.read(corpus)
    assert cli("convert", "--input=gs://runs/data", "--output=gs://runs/brat", "--to=brat")[0] == 0
    assert helpers.keys(nner_jax.read("gs://runs/brat")) == helpers.keys(nner_jax.read(corpus))
    (bucket / "data/z.jsonl").write_text('{"text": ')
    assert cli("convert", "--input=gs://runs/data", "--output=gs://runs/out.jsonl")[0] == 2
    assert not (bucket / "out.jsonl").exists()
