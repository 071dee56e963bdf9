"""What `train` and `pretrain` do first: check their inputs, and make the workdir theirs."""

import contextlib
from collections.abc import Iterator

from etils import epath

from nner_jax.batching import Labels
from nner_jax.config import Config
from nner_jax.config.validation import listed
from nner_jax.config.versions import RULES
from nner_jax.errors import InputError
from nner_jax.training import hosts, workdir
from nner_jax.training.lessons import Lessons
from nner_jax.training.origin import Origin
from nner_jax.training.plain_text import PlainText
from nner_jax.training.splits import Splits
from nner_jax.training.teachers import Teachers


@contextlib.contextmanager
def opened(
    config: Config, folder: epath.Path, version: int, splits: Splits
) -> Iterator[tuple[Origin | None, Lessons | None]]:
    contents = splits.fingerprints(RULES[version])
    origin = teachers = lessons = None
    if config.init_from:
        origin = Origin(config)
        contents["init_from"] = origin.fingerprint
    if config.teacher:
        teachers = Teachers(listed(config.teacher))
        contents["teacher"] = teachers.fingerprint
        if splits.train:
            teachers.check(Labels.of(splits.train))
    if config.data.unlabelled:
        lessons = Lessons(PlainText(config.data, folder / workdir.SHARDS), teachers)
        contents["unlabelled"] = lessons.text.fingerprint()
    record = workdir.Record(version, config, contents)
    if not hosts.all_agree(workdir.fingerprint(record)):
        raise InputError(
            "the hosts differ in config or corpus. Give each the same command and data."
        )
    with contextlib.ExitStack() as stack:
        hosts.on_primary(lambda: workdir.lock(folder, until=stack))
        hosts.on_primary(lambda: workdir.claim(folder, record))
        if lessons:
            lessons.prepare([*splits.train, *splits.dev, *splits.test])
        yield origin, lessons
