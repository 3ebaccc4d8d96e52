"""Serve MCP to relays. They share one open store; each has a thread, a server, a scope and rights of its own."""

import gc
import io
import json
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO

from erstwhile.agents import channel
from erstwhile.agents.logbook import surviving
from erstwhile.agents.mcp_options import Options
from erstwhile.errors import ErstwhileError

if TYPE_CHECKING:
    from mcp.server import MCPServer

    from erstwhile.memory import Memory

importing = threading.Lock()
"""Held for the first import of `erstwhile.memory`: two threads that import one package can each get half of it."""


@contextmanager
def _without_collections() -> Iterator[None]:
    """They take an eighth of the time that the imports do, and find nothing."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class _Window(io.TextIOBase):
    """A relay's socket as a text file, in which each write is a whole line."""

    def __init__(self, line: socket.socket, lines: BinaryIO) -> None:
        self._line, self._lines, self._writing = line, lines, threading.Lock()

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        with suppress(OSError):
            if (line := self._lines.readline()).endswith(b"\n"):
                return line.decode(errors="replace")
        return ""

    def write(self, text: str, /) -> int:
        with self._writing, suppress(OSError):  # the next read finds that the relay has gone
            self._line.sendall(text.encode())
        return len(text)


class Windows:
    """The store is opened for the first window. `opened` is called then, before the SDK takes a second to import."""

    def __init__(self, location: str, stopping: threading.Event, opened: Callable[[], None] = lambda: None) -> None:
        self.memory: Memory | None = None
        self._location, self._stopping, self._opened = location, stopping, opened
        self._opening = threading.Lock()
        self._following = False

    def serve(self, line: socket.socket, lines: BinaryIO) -> None:
        """Answer one relay until it hangs up."""
        line.settimeout(None)
        with line, lines, _Window(line, lines) as window, surviving("serving a window"):
            threading.Thread(target=self._pulse, args=(window,), daemon=True).start()
            if not (asked := window.readline()):
                return
            try:
                server, home = self._open(Options(**json.loads(asked)))
            except ErstwhileError as error:
                window.write(json.dumps({"error": str(error)}) + "\n")
                return
            from erstwhile.agents.mcp_server import serve_file

            window.write(json.dumps({"home": home}) + "\n")
            serve_file(server, window)

    def _pulse(self, window: _Window) -> None:
        while not self._stopping.wait(channel.PULSE) and not window.closed:
            window.write("\n")
        while not window.closed:
            window.write(f"{channel.RETIRING.decode()}\n")
            time.sleep(channel.PULSE)

    def _open(self, options: Options) -> "tuple[MCPServer, str | None]":
        with self._opening, _without_collections():
            with importing:
                from erstwhile.ingest.projects import scope_of
                from erstwhile.memory import Memory

            if not self.memory:
                self.memory = Memory(self._location)
                self._opened()
            memory = self.memory if options.scope is None else self.memory.within(options.scope)
            from erstwhile.agents.mcp_server import build_server

            if options.follow and not self._following:
                from erstwhile.agents.following import Follower

                self._following = True
                threading.Thread(target=Follower(memory.engine, self._location, wait=True).run, daemon=True).start()
        home = options.home
        if options.folder:
            home = scope_of(memory.engine.store, options.folder, dry_run=options.read_only)
        return build_server(memory, scope=home, read_only=options.read_only), home
