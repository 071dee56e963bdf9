"""The command line: `python -m nner_jax.main`, or `nner-jax`."""

import errno
import os
import signal
import sys
from collections.abc import Sequence
from importlib import metadata

from nner_jax.cli import commands, flags, parsing
from nner_jax.cli.console import fail, set_up_output
from nner_jax.config.joining import Joining
from nner_jax.core.errors import InputError, PassedOverError, PreemptedError, TrainingError
from nner_jax.system.process import cache_compilations, collect_garbage_seldom, keep_freed_memory


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status."""
    arguments = sys.argv[1:] if argv is None else argv
    if not arguments or {"--help", "-h", "--helpfull"}.intersection(arguments):
        print(flags.usage())
        return 0 if arguments else 2
    if "--version" in arguments:
        print(f"nner-jax {metadata.version('nner-jax')}")
        return 0
    set_up_output()
    keep_freed_memory()
    collect_garbage_seldom()
    try:
        _run(arguments)
    except InputError as error:
        return fail(error, 2)
    except PassedOverError as error:
        return fail(error, 3)
    except PreemptedError as error:
        return fail(error, 128 + signal.SIGTERM)
    except TrainingError as error:
        return fail(error, 1)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        is_the_disks = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
        return fail(error, 1 if is_the_disks else 2)
    except KeyboardInterrupt:
        return fail("interrupted.", 128 + signal.SIGINT)
    return 0


def _run(arguments: Sequence[str]) -> None:
    command, given = parsing.parse(arguments)
    if command not in commands.TRAINING:
        # JAX would reserve three quarters of a GPU, which no second job could then share.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        # Exiting through Python removes an unfinished output file. Training saves instead.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Only the first host would fill its cache, and then wait for the others to compile.
    if command in commands.COMPILING and not given.get("joining", Joining()).has_other_hosts:
        cache_compilations()
    command(**given)
    sys.stdout.flush()


if __name__ == "__main__":
    sys.exit(main())
