"""What a hook does when no resident process has taken its event."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from erstwhile.agents.events import Report

FROZEN_SECONDS = 30


def interrupt_in(seconds: float, leave: Callable[[], None]) -> None:
    """Call `leave` after `seconds`, even from inside a long pattern match, where no other thread gets a turn."""
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, lambda *_: leave())
        signal.setitimer(signal.ITIMER_REAL, max(seconds, 0.001))


def start_resident(location: str, address: str) -> "subprocess.Popen[bytes]":
    """Start one, apart from the hook's streams and process group. If another is already there, the new one leaves."""
    log = os.open(f"{address}.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        return subprocess.Popen(
            # -P keeps the project's own files from being imported; the environment keeps a password out of `ps`.
            [sys.executable, "-P", "-m", "erstwhile.agents.resident", address],
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ, "ERSTWHILE_DB": location},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            start_new_session=True,
        )
    finally:
        os.close(log)


def resident_pid(address: str) -> int | None:
    """The process that holds a store's lock, if one does."""
    import fcntl

    with suppress(OSError, ValueError), Path(f"{address}.lock").open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(lock.read())
    return None


def end_if_frozen(address: str) -> None:
    """Kill a resident process that takes no event and has long stopped touching its lock, to let another start."""
    with suppress(OSError):
        if time.time() - Path(f"{address}.lock").stat().st_mtime > FROZEN_SECONDS and (pid := resident_pid(address)):
            os.kill(pid, signal.SIGKILL)


@contextmanager
def answering(location: str, report: Report) -> Iterator[bytes]:
    """Answer from keywords in this process, where there can be no resident one. Documents are indexed afterwards."""
    from erstwhile.agents.responder import open_cold, respond
    from erstwhile.upkeep import followed

    with open_cold(location) as memory:
        yield respond(memory, report)
        followed.import_changed(memory.engine, rested=0, transcripts=report.event.kind in ("start", "end"))
