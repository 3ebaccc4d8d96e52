"""The resident process: one for each store, keeping its models warm for hooks and for the windows that speak MCP.

It listens on a socket in a folder that only its owner can enter. It holds nothing that is not also on disk, so it can
end at any moment: when idle, when its store is deleted, after an upgrade, or when a hook of another edition calls.
One that a window has started does no chores until a hook calls, so a read-only window changes nothing.
"""

import fcntl
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from erstwhile.agents import channel, events, logbook
from erstwhile.agents.logbook import surviving
from erstwhile.agents.windows import Windows, importing

if TYPE_CHECKING:
    from erstwhile.agents.chores import Chores

MOST_RESIDENTS = 3
"""Each holds a few hundred megabytes, so beyond this many stores the least recently used make way."""
_TICK = 0.25
_LAST_WORDS, _LAST_CALLS = 3.0, 30.0
"""How long a process that has made way goes on with its hooks and chores, and with its windows' calls."""
_COLD_ANSWER = 0.5
"""How long before the deadline a request stops waiting for the models, and makes do with keywords."""


class Resident:
    """Serves one store until it has a reason to stop."""

    def __init__(self, location: str, address: str, *, for_window: bool) -> None:
        self.location = location
        self.stopping = threading.Event()
        self.wake = threading.Event()
        self._socket, self._lock, self._log = (Path(f"{address}.{suffix}") for suffix in ("sock", "lock", "log"))
        self._installation, self._edition = channel.installation(), channel.edition(location)
        self._surroundings = channel.surroundings()
        self._hooked = threading.Event()
        if not for_window:
            self._hooked.set()
        self._windows = Windows(location, self.stopping, self._opened_for_window)
        self._relays: set[socket.socket] = set()
        self._last_relay = 0.0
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
            if not self._hooked.is_set():
                self._leave_parent()
            worker.start()
            while not self._done():
                with suppress(TimeoutError):
                    line = listener.accept()[0]
                    self._requests.add(line)
                    threading.Thread(target=self._serve, args=(line,), daemon=True).start()
            self._make_way()
        self.stopping.set()
        self.wake.set()
        stopped = time.monotonic()
        while not self.store_gone() and (waited := time.monotonic() - stopped) < _LAST_CALLS:
            working = self._requests or (self._hooked.is_set() and worker.is_alive())
            if not self._relays and (not working or waited > _LAST_WORDS):
                return self._windows.memory.close() if self._windows.memory else None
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

    def _leave_parent(self) -> None:
        """An agent may end all of its server's descendants. This also tells the relay that somebody is listening."""
        if pid := os.fork():
            self._lock.write_text(str(pid))
            os._exit(0)

    def _holds_lock(self) -> bool:
        return _identity(str(self._lock)) == self._held

    def _done(self) -> bool:
        if self._is_spent() or not self._holds_lock() or not self._socket.exists():
            return True
        with suppress(OSError):
            os.utime(self._lock)  # a sign of life
        idle = 0.0 if self._relays else min(self.quiet_for, time.monotonic() - self._last_relay)
        return idle > channel.idle_seconds() or (idle > 5 and self._outnumbered())

    def _is_spent(self) -> bool:
        return self.stopping.is_set() or self.store_gone() or channel.installation() != self._installation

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
        self._hooked.wait()
        while not self._chores and not self.stopping.is_set():
            with surviving("opening the store"):
                with importing:
                    from erstwhile.agents.chores import Chores

                if "://" not in self.location and not Path(self.location).parent.is_dir():
                    return self.stopping.set()  # deleted since the hook ran; opening would make it again
                self._chores = Chores(self)
                self._note_store()
            self._opened.set()
            self.stopping.wait(0 if self._chores else 5)
        if self._chores:
            self._chores.run()

    def _note_store(self) -> None:
        if "://" not in self.location:
            self._identity = self._identity or _identity(self.location) or (0, 0)

    def _opened_for_window(self) -> None:
        """An agent starts its server and its first hook together. Only the hook has a deadline, so it goes first."""
        self._note_store()
        give_up = time.monotonic() + _LAST_WORDS
        while self._requests and time.monotonic() < give_up:
            time.sleep(0.01)

    def _serve(self, line: socket.socket) -> None:
        try:
            with line, line.makefile("rb") as request, surviving("serving a hook"), suppress(ConnectionError):
                line.settimeout(channel.deadline())
                header = request.readline(10_000).split()
                if header[:1] == [channel.WINDOW]:
                    self._serve_window(line, request, header[1:])
                elif header:
                    self._serve_hook(line, request.read(channel.LARGEST_INPUT), header)
        finally:
            if line in self._requests:
                self._last_request = time.monotonic()
                self._requests.discard(line)
            self.wake.set()
            with suppress(OSError):
                os.utime(self._socket)

    def _serve_hook(self, line: socket.socket, given: bytes, header: list[bytes]) -> None:
        # A window may have been given few variables, and hooks are not to inherit that.
        fits = header[0] == self._edition and (self._hooked.is_set() or header[3:] == [self._surroundings])
        if fits and not self.store_gone():
            self._hooked.set()
            self._answer(line, events.read(given, int(header[1]), os.fsdecode(bytes.fromhex(header[2].decode()))))
        else:
            self.stopping.set()
            line.sendall(channel.RETIRING)

    def _serve_window(self, line: socket.socket, request: BinaryIO, settings: list[bytes]) -> None:
        self._relays.add(line)
        self._requests.discard(line)
        try:
            if self._is_spent():
                line.sendall(channel.RETIRING)
            elif settings != [self._edition, self._surroundings]:
                line.sendall(channel.OTHER_SETTINGS)
            else:
                line.sendall(channel.TAKEN)
                self._windows.serve(line, request)
                self._last_relay = time.monotonic()
                if not self._windows.memory and not self._hooked.is_set():
                    self.stopping.set()  # the store cannot be opened
        finally:
            self._relays.discard(line)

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
    """Serve the store in `RESIDENT_STORE`. The arguments are its address, and who asks: `hook` or `window`."""
    resident = Resident(os.environ.pop("RESIDENT_STORE"), sys.argv[1], for_window=sys.argv[2] == "window")
    with suppress(OSError):  # the working folder may be gone
        os.environ.update(channel.folders(), ERSTWHILE_DB=channel.resolve(None))
    os.chdir("/")  # so as not to keep the project's folder in use
    os.umask(0o077)
    logbook.start()
    signal.signal(signal.SIGTERM, lambda *_: resident.stopping.set())
    with surviving("listening"):
        resident.run()
    os._exit(0)  # a download or a long import is not waited for: both resume


if __name__ == "__main__":
    main()
