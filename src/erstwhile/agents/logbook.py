"""The resident process's log."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from erstwhile.errors import ErstwhileError

log = logging.getLogger("erstwhile")


@contextmanager
def surviving(doing: str) -> Iterator[None]:
    """Log a failure and go on. The log is out of `forget`'s reach, so it gets no message that could quote a record."""
    try:
        yield
    except Exception as error:  # noqa: BLE001 (one bad request or chore must not end the process)
        _note(doing, error)


def start() -> None:
    """Log to standard error. The SDK quotes requests, so of all that it says only its failures are noted."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    sdk = logging.getLogger("mcp")
    sdk.propagate = False
    sdk.addHandler(_Failures())


class _Failures(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and (error := record.exc_info[1]):
            _note("answering a window", error.__cause__ or error)


def _note(doing: str, error: BaseException) -> None:
    plain = isinstance(error, ErstwhileError | OSError) and not isinstance(error, ValueError)
    detail = f" {error}" if plain else "\n" + "".join(traceback.format_tb(error.__traceback__))
    log.warning("%s: %s%s", doing, type(error).__name__, detail)
