"""What the service runs, and what it tells clients about that."""

from collections.abc import Sequence
from typing import NamedTuple

from etils import epath

from nner_jax.formats.writers.tools import MODEL_VERSION
from nner_jax.pipeline import Options, Pipeline
from nner_jax.pipeline.loading import load_pipeline
from nner_jax.storage import model_folder
from nner_jax.storage.workdir import MODEL


class Served(NamedTuple):
    pipeline: Pipeline
    options: Options  # For every request, which may change the threshold and the overlap.
    name: str
    version: str

    @classmethod
    def of(cls, folders: Sequence[epath.Path], options: Options) -> "Served":
        names = list(map(_short_name, folders))
        fingerprints = list(map(model_folder.fingerprint, folders))
        if options.names:
            names.append("a list of names")
            fingerprints.append(options.names.version)
        if options.vocabulary:
            fingerprints.append(options.vocabulary.version)
        version = f"{MODEL_VERSION}-{'+'.join(fingerprint[:8] for fingerprint in fingerprints)}"
        served = cls(load_pipeline(folders), options, " and ".join(names), version)
        if not served.takes_labels:
            served.pipeline.stream([], options)  # It refuses a wrong label at once.
        return served

    @property
    def labels(self) -> tuple[str, ...]:
        relabelling = self.options.relabelling
        return relabelling.labels or relabelling.names(self.pipeline.labels_with(self.options))

    @property
    def takes_labels(self) -> bool:
        """Whether each request has to name its own."""
        return self.pipeline.takes_labels and not self.options.relabelling.labels

    @property
    def threshold(self) -> float:
        return self.pipeline.threshold


def _short_name(folder: epath.Path) -> str:
    """A folder's whole path is none of a client's business."""
    if folder.parent.name == "snapshots":  # The hub's cache: models--OWNER--NAME/snapshots/COMMIT.
        return folder.parent.parent.name.rpartition("--")[2]
    if folder.name == MODEL and folder.parent.name:
        return folder.parent.name
    return folder.name
