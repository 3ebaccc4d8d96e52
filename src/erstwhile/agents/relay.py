"""`erstwhile mcp` as a relay: pass an agent's messages to the resident process, and outlive that process.

It reads no more of MCP than it takes to know which requests are unanswered, and which of those may be sent again.
"""

import json
import os
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from typing import Any

from erstwhile.agents import channel, links, surrogates
from erstwhile.agents.links import Link
from erstwhile.agents.mcp_options import Options, plain_options
from erstwhile.errors import ErstwhileError

_TICK = 5.0
_LAST_ANSWERS = 30.0
"""How long after the input has closed its requests are still waited for."""
_REPLAYED = "erstwhile-handshake"
_INTERNAL_ERROR = -32603
_CUT_SHORT = "erstwhile's resident process stopped during this call"
_MAY_HAVE_WRITTEN = f"{_CUT_SHORT}, which may or may not have taken effect; check before you make it again"


def serve(arguments: list[str]) -> bool:
    """Relay until the input closes. False, with nothing read or written, if `cli.mcp` has to serve or say why not."""
    if not (parsed := plain_options(arguments)):
        return False
    location, options = parsed
    try:
        link = links.to_resident(location, options)
    except ErstwhileError:
        return False
    if link:
        with suppress(BrokenPipeError, KeyboardInterrupt):
            _Relay(location, options._replace(folder=None, home=link.home)).run(link)
    return link is not None


@dataclass(frozen=True)
class _Message:
    """What does not parse has no fields: it is passed on for the server to judge."""

    line: bytes
    fields: dict[str, Any]
    resent: bool = False

    @classmethod
    def of(cls, line: bytes) -> "_Message":
        with suppress(ValueError, RecursionError):
            if isinstance(fields := json.loads(line.decode(errors="replace")), dict):
                return cls(line, fields)
        return cls(line, {})

    @property
    def id(self) -> str | int | None:
        return _as_id(self.fields.get("id"))

    @property
    def method(self) -> object:
        return self.fields.get("method")

    def parameter(self, name: str) -> object:
        parameters = self.fields.get("params")
        return parameters.get(name) if isinstance(parameters, dict) else None


def _as_id(value: object) -> str | int | None:
    return value if isinstance(value, str | int) and not isinstance(value, bool) else None


class _Relay:
    """One thread reads the input and one each link, so neither side can block the other. All else happens in `run`."""

    def __init__(self, location: str, options: Options) -> None:
        self._location, self._options = location, options
        self._output = os.fdopen(1, "wb", closefd=False)
        self._arrivals: SimpleQueue[tuple[Link | None, bytes]] = SimpleQueue()
        """Lines from a link, or with None from the agent. An empty one is the last."""
        self._link: Link | None = None
        self._winding_up = False
        """The link is given nothing new, and is dropped once it has answered what it has."""
        self._unsent: deque[_Message] = deque()
        self._unanswered: dict[str | int, _Message] = {}
        self._handshake: list[bytes] = []
        self._leave_by: float | None = None

    def run(self, link: Link) -> None:
        self._adopt(link)
        threading.Thread(target=self._read_input, daemon=True).start()
        while self._leave_by is None or (self._is_owed() and time.monotonic() < self._leave_by):
            try:
                source, line = self._arrivals.get(timeout=_TICK)
            except Empty:
                self._keep_following()
                continue
            if source is None:
                self._from_agent(line)
            elif source is self._link:
                self._from_server(line)
            if self._winding_up and not self._is_owed():
                self._drop_link(failed=False)
            self._send()
        for message in (*self._unanswered.values(), *self._unsent):
            self._refuse(message, "the input closed before there was an answer")

    def _read_input(self) -> None:
        with suppress(OSError):
            for line in os.fdopen(0, "rb", closefd=False):
                self._arrivals.put((None, line))
        self._arrivals.put((None, b""))

    def _read_link(self, link: Link) -> None:
        while line := link.receive():
            self._arrivals.put((link, line))
        self._arrivals.put((link, b""))

    def _is_owed(self) -> bool:
        """Whether the link has answers yet to give. A subscription is answered only when it ends."""
        return any(request.method != "subscriptions/listen" for request in self._unanswered.values())

    def _from_agent(self, line: bytes) -> None:
        if not line:
            self._leave_by = time.monotonic() + _LAST_ANSWERS
        elif line.strip():
            message = _Message.of(surrogates.replaced(line.rstrip()) + b"\n")
            cancelled = _as_id(message.parameter("requestId"))
            if message.method == "notifications/cancelled" and cancelled is not None:
                self._unanswered.pop(cancelled, None)
                self._unsent = deque(one for one in self._unsent if one.id != cancelled)
            self._unsent.append(message)

    def _from_server(self, line: bytes) -> None:
        if not line:
            self._drop_link(failed=True)
        elif line == channel.RETIRING + b"\n":
            self._winding_up = True
        elif (message := _Message.of(line)).id != _REPLAYED:
            if message.id is not None and not message.method:
                request = self._unanswered.pop(message.id, None)
                if request and request.method == "initialize" and "result" in message.fields:
                    initialized = {"jsonrpc": "2.0", "method": "notifications/initialized"}
                    self._handshake = [_line(request.fields | {"id": _REPLAYED}), _line(initialized)]
            self._print(line)

    def _send(self) -> None:
        if self._unsent and not self._link:
            self._reconnect()
        while self._unsent and self._link and not self._winding_up:
            if self._link.send(self._unsent[0].line):
                message = self._unsent.popleft()
                if message.id is not None and message.method:
                    self._unanswered[message.id] = message
            else:
                self._winding_up = True
                if not self._is_owed():
                    self._drop_link(failed=False)
                    self._reconnect()

    def _drop_link(self, *, failed: bool) -> None:
        """Send again what is harmless to repeat, but only once: it may be what ended the process."""
        if self._link:
            self._link.close()
        again = []
        for request in self._unanswered.values():
            reads = self._options.read_only or request.parameter("name") in channel.READING_TOOLS
            if request.method == "tools/call" and not reads:
                self._refuse(request, _MAY_HAVE_WRITTEN)
            elif request.resent and failed:
                self._refuse(request, f"{_CUT_SHORT}, twice; `erstwhile doctor` may say why")
            else:
                again.append(replace(request, resent=failed))
        self._unsent.extendleft(reversed(again))
        self._link, self._winding_up, self._unanswered = None, False, {}

    def _keep_following(self) -> None:
        """Histories are followed between calls too. That is no reason to make a deleted store again."""
        if self._options.follow and not self._link and ("://" in self._location or os.path.exists(self._location)):  # noqa: PTH110
            self._reconnect()

    def _reconnect(self) -> None:
        place = self._location, self._options
        try:
            self._adopt(links.to_resident(*place) or links.to_own_thread(*place))
        except ErstwhileError as error:
            while self._unsent:
                self._refuse(self._unsent.popleft(), str(error))

    def _adopt(self, link: Link) -> None:
        self._link = link
        threading.Thread(target=self._read_link, args=(link,), daemon=True).start()
        for line in self._handshake:
            link.send(line)

    def _refuse(self, request: _Message, reason: str) -> None:
        if request.id is not None and request.method:
            self._print(
                _line({"jsonrpc": "2.0", "id": request.id, "error": {"code": _INTERNAL_ERROR, "message": reason}})
            )

    def _print(self, line: bytes) -> None:
        self._output.write(line)
        self._output.flush()


def _line(message: dict[str, Any]) -> bytes:
    return surrogates.replaced(json.dumps(message).encode()) + b"\n"
