"""Sets up what the command line writes to its terminal, and keeps libraries' noise out of it."""

import io
import logging
import sys

from nner_jax.reports.terminal import inert


def set_up_output() -> None:
    log = logging.getLogger("nner_jax")
    log.handlers = [_StandardError()]
    log.propagate = False
    log.setLevel(logging.INFO)
    # Orbax logs a traceback for each array that fails. The error that it raises says it once.
    for name in ("absl", "asyncio", "concurrent.futures"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    sys.unraisablehook = _unless_closed_loop
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def fail(message: object, status: int) -> int:
    """Prints the one message of a failed command, and passes its exit status on."""
    print(f"nner-jax: {inert(str(message))}", file=sys.stderr)
    return status


class _StandardError(logging.Handler):
    """Looks the stream up for each message, since a progress bar swaps it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        print(inert(record.getMessage()), file=sys.stderr, flush=True)


def _unless_closed_loop(unraisable: "sys.UnraisableHookArgs") -> None:
    """After one array has failed, Orbax closes its event loop under the reads of the others."""
    if str(unraisable.exc_value) != "Event loop is closed":
        sys.__unraisablehook__(unraisable)
