"""Training curves, as JSON Lines and as a TensorBoard event file."""

import json
import struct
import time

from etils import epath
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.record_writer import masked_crc32c

from nner_jax.files import write_whole


class Metrics:
    """Writes whole files each time, because buckets cannot append.

    A resumed run keeps the records up to its checkpoint, so no step appears twice.
    """

    def __init__(self, workdir: epath.Path, resumed_at: int) -> None:
        self._lines_path = workdir / "metrics.jsonl"
        self._events_path = workdir / "tensorboard" / "events.out.tfevents.nner-jax"
        self._lines = bytearray()
        self._events = bytearray(_frame(Event(file_version="brain.Event:2")))
        earlier = self._lines_path.read_bytes() if self._lines_path.exists() else b""
        for line in earlier.splitlines():
            try:
                record = json.loads(line)
                if record["step"] <= resumed_at:
                    self._append(record)
            except (ValueError, KeyError, TypeError):
                self._lines += line + b"\n"  # Not ours to judge, nor worth stopping a run for.

    def write(self, step: int, values: dict[str, float]) -> None:
        self._append({"step": step, "time": round(time.time(), 3), **values})
        write_whole(self._lines_path, bytes(self._lines))
        self._events_path.parent.mkdir(exist_ok=True)
        self._events_path.write_bytes(bytes(self._events))  # In place: TensorBoard keeps it open.

    def _append(self, record: dict[str, float]) -> None:
        values = [
            Summary.Value(tag=name, simple_value=value)
            for name, value in record.items()
            if name not in ("step", "time")
        ]
        event = Event(wall_time=record["time"], step=record["step"], summary=Summary(value=values))
        self._events += _frame(event)
        self._lines += json.dumps(record).encode() + b"\n"


def _frame(event: Event) -> bytes:
    """A TFRecord: the length and the content, each with its checksum."""
    content = event.SerializeToString()
    parts = (struct.pack("<Q", len(content)), content)
    return b"".join(part + struct.pack("<I", masked_crc32c(part)) for part in parts)
