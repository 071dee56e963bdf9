"""Labels the column "text" of every Parquet file in a folder, on a Ray cluster or on this machine.

python examples/label_with_ray.py TEXTS ENTITIES [MODEL]
"""

import sys
from pathlib import Path

import ray

import nner_jax


@ray.remote
def label(model, source: Path, target: Path) -> int:
    entities = nner_jax.to_frame(model.stream(nner_jax.read(source, text_column="text")))
    entities.to_parquet(target)
    return len(entities)


if __name__ == "__main__":
    texts, output = (Path(name).absolute() for name in sys.argv[1:3])
    output.mkdir()
    ray.init()  # Before JAX starts its threads, since this forks.
    model = ray.put(nner_jax.load(*sys.argv[3:]))
    tasks = [label.remote(model, path, output / path.name) for path in texts.glob("*.parquet")]
    print(sum(ray.get(tasks)), "entities")
