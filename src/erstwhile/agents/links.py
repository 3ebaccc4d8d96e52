"""A relay's link to whatever serves it: the store's resident process, one for its own settings, or its own thread.

A window never makes a resident process retire, so two of them with different settings cannot take turns at that.
"""

import json
import os
import socket
import threading
import time
from contextlib import suppress

from erstwhile.agents import channel
from erstwhile.agents.mcp_options import Options
from erstwhile.errors import ErstwhileError

_SILENCE = 10 * channel.PULSE
"""Seconds without a sign of life, after which a process counts as frozen."""
_START_SECONDS = 20.0


class Link:
    """An open line to a server. `ErstwhileError` says why it will not serve; `OSError` that it is not there."""

    def __init__(self, line: socket.socket, options: Options) -> None:
        self._line, self._lines = line, line.makefile("rb")
        line.settimeout(_SILENCE)
        line.sendall(json.dumps(options._asdict()).encode() + b"\n")
        if not (welcome := self._next()).startswith(b"{"):
            raise ConnectionResetError
        told = json.loads(welcome)
        if "error" in told:
            raise ErstwhileError(told["error"])
        self.home: str | None = told["home"]

    def send(self, line: bytes) -> bool:
        """False if the server cannot have had the whole line."""
        try:
            self._line.sendall(line)
        except OSError:
            self.close()
            return False
        return True

    def receive(self) -> bytes:
        """The next line, or nothing once the server is dead or frozen."""
        with suppress(OSError):
            if line := self._next():
                return line
        self._lines.close()
        return b""

    def close(self) -> None:
        """Hang up, which also ends a `receive`."""
        with suppress(OSError):
            self._line.shutdown(socket.SHUT_RDWR)
        self._line.close()

    def _next(self) -> bytes:
        while (line := self._lines.readline()) == b"\n":
            pass
        return line if line.endswith(b"\n") else b""


def to_resident(location: str, options: Options) -> Link | None:
    """A link to a resident process with this one's settings, started if need be. None if there can be none."""
    settings = b"%s %s" % (channel.edition(location), channel.surroundings())
    keys = (location, f"{location} {settings.decode()}") if channel.idle_seconds() else ()
    vacant = []
    for address in filter(None, map(channel.address, keys)):
        try:
            if link := _greet(address, settings, options):
                return link
        except OSError:
            vacant.append(address)
    return next(filter(None, (_start(location, address, settings, options) for address in vacant)), None)


def to_own_thread(location: str, options: Options) -> Link:
    """A link to a server in this process."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from erstwhile.agents.windows import Windows

        ours, theirs = socket.socketpair()
        serve = Windows(location, threading.Event()).serve
        threading.Thread(target=serve, args=(theirs, theirs.makefile("rb")), daemon=True).start()
        return Link(ours, options)
    except (ImportError, OSError) as error:  # as in the middle of an upgrade
        raise ErstwhileError(f"erstwhile cannot be started again: {error!r}") from error


def _greet(address: str, settings: bytes, options: Options) -> Link | None:
    """None if the process there is of no use to this window. `OSError` if there is none."""
    line = socket.socket(socket.AF_UNIX)
    try:
        line.settimeout(_SILENCE)
        line.connect(f"{address}.sock")
        line.sendall(b"%s %s\n" % (channel.WINDOW, settings))
        if (answer := line.recv(1)) == channel.TAKEN:
            return Link(line, options)
        if answer != channel.OTHER_SETTINGS:
            raise ConnectionResetError
    except (TimeoutError, BlockingIOError):
        from erstwhile.agents import cold

        cold.end_if_frozen(address)
    except BaseException:
        line.close()
        raise
    line.close()
    return None


def _start(location: str, address: str, settings: bytes, options: Options) -> Link | None:
    from erstwhile.agents import cold

    try:
        starter = cold.start_resident(location, address, for_window=True)
    except OSError:
        return None
    threading.Thread(target=starter.wait, daemon=True).start()
    give_up = time.monotonic() + _START_SECONDS
    while True:
        last_try = starter.returncode is not None or time.monotonic() > give_up
        with suppress(OSError):
            return _greet(address, settings, options)
        if last_try:
            return None
        time.sleep(0.01)
