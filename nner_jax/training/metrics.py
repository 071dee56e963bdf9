"""The curves of a run, as JSON Lines and for TensorBoard."""

import json
import struct
import time

from etils import epath
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.record_writer import masked_crc32c

from nner_jax.storage.workdir import METRICS
from nner_jax.system.atomic import naming, write_whole
from nner_jax.system.paths import is_local


class Metrics:
    """Appends to both files. A bucket cannot append, and gets them whole at each `flush`.

    A resumed run keeps the records up to its checkpoint, so no step appears twice.
    """

    def __init__(self, workdir: epath.Path, resumed_at: int) -> None:
        path = workdir / METRICS
        self._is_local = is_local(workdir)
        self._lines = bytearray()
        self._events = bytearray(_frame(Event(file_version="brain.Event:2")))
        events_path = workdir / "tensorboard" / "events.out.tfevents.nner-jax"
        self._files = {path: self._lines, events_path: self._events}
        *earlier, _unfinished = (path.read_bytes() if path.exists() else b"").split(b"\n")
        for line in earlier:
            try:
                record = json.loads(line)
                if record["step"] <= resumed_at:
                    self._append(record)
            except (ValueError, KeyError, TypeError):
                self._lines += line + b"\n"  # Not ours to judge, nor worth stopping a run for.
        self._rewrite()

    def write(self, step: int, values: dict[str, float]) -> None:
        self._append({"step": step, "time": round(time.time(), 3), **values})
        if not self._is_local:
            return
        for path, content in self._files.items():
            with naming(path), open(path, "ab") as stream:
                stream.write(content)
            content.clear()

    def flush(self) -> None:
        if not self._is_local:
            self._rewrite()

    def _rewrite(self) -> None:
        for path, content in self._files.items():
            write_whole(path, bytes(content))
            if self._is_local:
                content.clear()

    def _append(self, record: dict[str, float]) -> None:
        names = (name for name in record if name not in ("step", "time"))
        values = [Summary.Value(tag=name, simple_value=record[name]) for name in names]
        event = Event(wall_time=record["time"], step=record["step"], summary=Summary(value=values))
        self._events += _frame(event)
        self._lines += json.dumps(record).encode() + b"\n"


def _frame(event: Event) -> bytes:
    """A TFRecord: the length and the content, each with its checksum."""
    content = event.SerializeToString()
    parts = (struct.pack("<Q", len(content)), content)
    return b"".join(part + struct.pack("<I", masked_crc32c(part)) for part in parts)
