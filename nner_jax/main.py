"""The command line: `python -m nner_jax.main`, or `nner-jax`."""

import errno
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import Any

from nner_jax import commands, flags
from nner_jax.errors import InputError, PreemptedError, TrainingError
from nner_jax.process import cache_compilations, collect_garbage_seldom, keep_freed_memory
from nner_jax.reports.terminal import inert


def main(argv: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    if not arguments or {"--help", "-h", "--helpfull"}.intersection(arguments):
        print(flags.usage())
        return 0 if arguments else 2
    if "--version" in arguments:
        print(f"nner-jax {metadata.version('nner-jax')}")
        return 0
    _set_up_output()
    keep_freed_memory()
    collect_garbage_seldom()
    try:
        command, given = flags.parse(arguments)
        if command not in commands.TRAINING:  # They save a checkpoint instead.
            # Exiting through Python removes an unfinished output file.
            signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        # Only the first host would fill its cache, and then wait for the others to compile.
        if command in commands.COMPILING and not any(given.get("joining", ())):
            cache_compilations()
        command(**given)
        sys.stdout.flush()
    except InputError as error:
        return _fail(error, 2)
    except PreemptedError as error:
        return _fail(error, 128 + signal.SIGTERM)
    except TrainingError as error:
        return _fail(error, 1)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        is_the_disks = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
        return _fail(error, 1 if is_the_disks else 2)
    except KeyboardInterrupt:
        return _fail("interrupted.", 128 + signal.SIGINT)
    return 0


class _StandardError(logging.Handler):
    """Looks the stream up for each message, since a progress bar swaps it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        print(inert(record.getMessage()), file=sys.stderr, flush=True)


def _set_up_output() -> None:
    log = logging.getLogger("nner_jax")
    log.handlers, log.propagate = [_StandardError()], False
    log.setLevel(logging.INFO)
    # Orbax logs a traceback for each array that fails. The error that it raises says it once.
    for name in ("absl", "asyncio", "concurrent.futures"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    sys.unraisablehook = _unless_closed_loop
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _unless_closed_loop(unraisable: Any) -> None:
    """After one array has failed, Orbax closes its event loop under the reads of the others."""
    if str(unraisable.exc_value) != "Event loop is closed":
        sys.__unraisablehook__(unraisable)


def _fail(message: object, status: int) -> int:
    print(f"nner-jax: {inert(str(message))}", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
