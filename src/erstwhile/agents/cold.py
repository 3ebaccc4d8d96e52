"""What a hook or a relay does when no resident process answers."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from erstwhile.agents.events import Report

FROZEN_SECONDS = 30
_STOP_SECONDS = 5


def interrupt_in(seconds: float, leave: Callable[[], None], *, processor: bool = False) -> None:
    """Call `leave` after `seconds` of real or `processor` time, even from inside a long pattern match.

    No other thread gets a turn there. Each call cancels the one before.
    """
    if hasattr(signal, "setitimer"):
        timers = (signal.ITIMER_REAL, signal.SIGALRM, not processor), (signal.ITIMER_PROF, signal.SIGPROF, processor)
        for timer, name, wanted in timers:
            signal.signal(name, lambda *_: leave())
            signal.setitimer(timer, max(seconds, 0.001) if wanted else 0)


def start_resident(location: str, address: str, *, for_window: bool = False) -> "subprocess.Popen[bytes]":
    """Start one, apart from the caller's streams and process group. If another is already there, the new one leaves."""
    log = os.open(f"{address}.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        return subprocess.Popen(
            # -P keeps the project's own files from being imported; the environment keeps a password out of `ps`.
            [sys.executable, "-P", "-m", "erstwhile.agents.resident", address, "window" if for_window else "hook"],
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ, "RESIDENT_STORE": location},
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
        silent_for = abs(time.time() - Path(f"{address}.lock").stat().st_mtime)  # the clock may have been set back
        if silent_for > FROZEN_SECONDS and (pid := resident_pid(address)):
            os.kill(pid, signal.SIGKILL)


def stop_resident(address: str) -> None:
    """End a store's resident process, if there is one, and wait until it has gone."""
    import fcntl

    with suppress(FileNotFoundError, ProcessLookupError), Path(f"{address}.lock").open("rb") as lock:
        if not (pid := resident_pid(address)):
            return
        os.kill(pid, signal.SIGTERM)
        for _ in range(_STOP_SECONDS * 20):
            with suppress(BlockingIOError):
                return fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            time.sleep(0.05)
        os.kill(pid, signal.SIGKILL)  # it holds nothing that is not also on disk


@contextmanager
def answering(location: str, report: "Report") -> Iterator[bytes]:
    """Answer from keywords in this process, where there can be no resident one. Slower work comes afterwards."""
    from erstwhile.agenda import bridge
    from erstwhile.agents.responder import open_cold, respond
    from erstwhile.models import Models
    from erstwhile.upkeep import followed

    with open_cold(location) as memory:
        yield respond(memory, report)
        followed.import_changed(memory.engine, rested=0, transcripts=report.event.kind in ("start", "end"))
        memory.engine.models = Models(memory.engine.settings)  # the reader comes with the package
        bridge.close_promises(memory.engine, wait=0.1)
