"""The resident process: one for each store, keeping its models warm for hooks.

It listens on a socket in a folder that only its owner can enter. It holds nothing that is not also on disk, so it can
end at any moment: when idle, when its store is deleted, or when a hook of another edition calls.
"""

import fcntl
import logging
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from erstwhile.agents import channel, events
from erstwhile.agents.logbook import surviving

if TYPE_CHECKING:
    from erstwhile.agents.chores import Chores

MOST_RESIDENTS = 3
"""Each holds a few hundred megabytes, so beyond this many stores the least recently used make way."""
_TICK = 0.25
_LAST_WORDS = 3.0
_COLD_ANSWER = 0.5
"""How long before the deadline a request stops waiting for the models, and makes do with keywords."""


class Resident:
    """Serves one store until it has a reason to stop."""

    def __init__(self, location: str, address: str, edition: bytes) -> None:
        self.location = location
        self.stopping = threading.Event()
        self.wake = threading.Event()
        self._socket, self._lock, self._log = (Path(f"{address}.{suffix}") for suffix in ("sock", "lock", "log"))
        self._edition = edition
        self._chores: Chores | None = None
        self._opened = threading.Event()
        self._identity: tuple[int, int] | None = None
        self._requests: set[socket.socket] = set()
        self._last_request = time.monotonic()

    @property
    def quiet_for(self) -> float:
        """Seconds since a hook was last served."""
        return 0.0 if self._requests else time.monotonic() - self._last_request

    def run(self) -> None:
        """Serve, unless another process already does."""
        if not self._take_lock():
            return
        worker = threading.Thread(target=self._work, daemon=True)
        with socket.socket(socket.AF_UNIX) as listener:
            self._socket.unlink(missing_ok=True)
            listener.bind(str(self._socket))
            listener.listen(128)
            listener.settimeout(_TICK)
            worker.start()
            while not self._done():
                with suppress(TimeoutError):
                    line = listener.accept()[0]
                    self._requests.add(line)
                    threading.Thread(target=self._serve, args=(line,), daemon=True).start()
            self._make_way()
        self.stopping.set()
        self.wake.set()
        leave_by = time.monotonic() + _LAST_WORDS
        while (self._requests or worker.is_alive()) and time.monotonic() < leave_by and not self.store_gone():
            time.sleep(0.02)

    def store_gone(self) -> bool:
        """Whether the file that was opened has been deleted or replaced."""
        return self._identity is not None and _identity(self.location) != self._identity

    def _take_lock(self) -> bool:
        for _ in range(40):  # a predecessor may be just leaving
            lock = os.open(self._lock, os.O_RDWR | os.O_CREAT, 0o600)
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                held = os.fstat(lock)
                if _identity(str(self._lock)) == (held.st_dev, held.st_ino):
                    os.ftruncate(lock, 0)
                    os.write(lock, b"%d" % os.getpid())
                    self._held = held.st_dev, held.st_ino
                    with suppress(OSError):
                        os.truncate(self._log, 0)
                    return True
            os.close(lock)
            time.sleep(0.025)
        return False

    def _holds_lock(self) -> bool:
        return _identity(str(self._lock)) == self._held

    def _done(self) -> bool:
        if self.stopping.is_set() or self.store_gone() or not self._holds_lock() or not self._socket.exists():
            return True
        with suppress(OSError):
            os.utime(self._lock)  # a sign of life
        return self.quiet_for > channel.idle_seconds() or (self.quiet_for > 5 and self._outnumbered())

    def _outnumbered(self) -> bool:
        """A socket's time is that of its last request."""
        with suppress(OSError):
            own = self._socket.stat().st_mtime
            return sum(other.stat().st_mtime > own for other in self._socket.parent.glob("*.sock")) >= MOST_RESIDENTS
        return False

    def _make_way(self) -> None:
        if self._holds_lock():
            with suppress(OSError):
                if not self._log.stat().st_size:
                    self._log.unlink()
            self._socket.unlink(missing_ok=True)
            self._lock.unlink(missing_ok=True)

    def _work(self) -> None:
        """Heavy imports happen here, while the main thread is already taking events."""
        while not self._chores and not self.stopping.is_set():
            with surviving("opening the store"):
                from erstwhile.agents.chores import Chores

                if "://" not in self.location and not Path(self.location).parent.is_dir():
                    return self.stopping.set()  # deleted since the hook ran; opening would make it again
                self._chores = Chores(self)
                self._identity = None if "://" in self.location else _identity(self.location) or (0, 0)
            self._opened.set()
            self.stopping.wait(0 if self._chores else 5)
        if self._chores:
            self._chores.run()

    def _serve(self, line: socket.socket) -> None:
        try:
            with line, surviving("serving a hook"), suppress(ConnectionError):
                line.settimeout(channel.deadline())
                with line.makefile("rb") as request:
                    header, given = request.readline(10_000).split(), request.read(channel.LARGEST_INPUT)
                if header[:1] == [self._edition] and not self.store_gone():
                    self._answer(
                        line, events.read(given, int(header[1]), os.fsdecode(bytes.fromhex(header[2].decode())))
                    )
                elif header:
                    self.stopping.set()
                    line.sendall(channel.RETIRING)
        finally:
            self._last_request = time.monotonic()
            self._requests.discard(line)
            self.wake.set()
            with suppress(OSError):
                os.utime(self._socket)

    def _answer(self, line: socket.socket, report: events.Report | None) -> None:
        if report:
            report.keep(self.location)
        line.sendall(channel.TAKEN)
        output = b""
        # An agent allows little time at the end of a session, and there is nothing to tell it.
        if report and (report.event.kind != "end" or self._chores):
            deadline = report.event.at / 1e6 + channel.deadline()
            if self._opened.wait(deadline - time.time()) and self._chores:
                if report.event.kind == "prompt":
                    self._chores.warm.wait(deadline - _COLD_ANSWER - time.time())
                if time.time() < deadline:  # or what is recalled would count as shown, and not be shown again
                    output = self._chores.respond(report)
        line.sendall(output or b"\n")


def _identity(path: str) -> tuple[int, int] | None:
    try:
        found = Path(path).stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


def main() -> None:
    """Serve the store in `ERSTWHILE_DB` at the address given as the argument."""
    location = os.environ["ERSTWHILE_DB"]
    resident = Resident(location, sys.argv[1], channel.edition(location))
    for name in ("ERSTWHILE_CACHE", "ERSTWHILE_MODELS", "ERSTWHILE_WEIGHTS"):
        if os.environ.get(name):
            os.environ[name] = str(Path(os.environ[name]).expanduser().absolute())
    os.chdir("/")  # so as not to keep the project's folder in use
    os.umask(0o077)
    logging.basicConfig(format="%(asctime)s %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: resident.stopping.set())
    with surviving("listening"):
        resident.run()
    os._exit(0)  # a download or a long import is not waited for: both resume


if __name__ == "__main__":
    main()
