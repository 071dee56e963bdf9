"""Labels JSON Lines with a spaCy model. It runs in spaCy's own environment, and resumes.

PYTHON spacy_labels.py MODEL INPUT OUTPUT
"""

import json
import sys
import time
from itertools import islice
from pathlib import Path
from typing import Any

import spacy

CHUNK = 256  # Documents that are sorted by length, so that batches pad little.


def in_bfloat16(nlp: spacy.Language) -> None:
    """Three times as fast on a processor with AMX, with the same labels on a sample."""
    import torch

    def widen(_module: Any, _inputs: Any, output: Any) -> None:
        output.all_outputs = [layer.float() for layer in output.all_outputs]

    torch.set_num_threads(1)
    if "amx_bf16" in Path("/proc/cpuinfo").read_text():
        for node in nlp.get_pipe("transformer").model.walk():
            for shim in node.shims:
                shim._model.to(torch.bfloat16).register_forward_hook(widen)


def main(model: str, source: str, target: str) -> None:
    nlp = spacy.load(model)
    nlp.select_pipes(enable=[name for name in ("transformer", "ner") if name in nlp.pipe_names])
    batch_size = CHUNK
    if "transformer" in nlp.pipe_names:
        in_bfloat16(nlp)
        batch_size = 8
    with open(source, encoding="utf-8") as lines, open(target, "a+b") as output:
        output.seek(0)
        whole = [len(line) for line in output if line.endswith(b"\n")]
        output.truncate(sum(whole))
        waiting = islice(lines, len(whole), None)
        start = time.process_time()
        while records := list(map(json.loads, islice(waiting, CHUNK))):
            ordered = sorted(records, key=lambda record: len(record["text"]))
            docs = nlp.pipe((record["text"] for record in ordered), batch_size=batch_size)
            for record, doc in zip(ordered, docs, strict=True):
                record["entities"] = [
                    {"start": span.start_char, "end": span.end_char, "label": span.label_}
                    for span in doc.ents
                ]
            output.write("".join(json.dumps(record) + "\n" for record in records).encode())
            output.flush()
    print(time.process_time() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
