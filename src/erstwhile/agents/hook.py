"""`erstwhile hook`: pass an agent's event to the resident process and print the answer.

Whatever happens, it exits with 0 and prints valid output or none: any other status can erase the user's prompt.
Its deadline cuts short the answer and the wait for input, but not the keeping of an event that has come.
While the resident process is warm this imports next to nothing, and does not even parse the event.
"""

import _socket
import _thread
import os
import time

from erstwhile.agents import channel

_HARD_DEADLINE = channel.deadline() + 0.2
_PATIENCE = 0.3
"""Seconds that the resident process has to take an event, before the hook spools it too."""
_AT_SESSION_END = 0.6
_STEP = 0.1
"""Until its event is kept, a hook counts time in steps of this length, so that a stall uses up only one."""
_OVERTIME = 10.0
"""How long past its deadline a hook on a slow disk or a busy machine goes on trying to keep an event."""
_PROCESSOR_SECONDS = max(_HARD_DEADLINE, 1.7)


def main(argv: list[str]) -> None:
    """Run one hook and end the process. Arguments other than `--db` are ignored, so that a stale line does no harm."""
    call = _Call(channel.db_option(argv))
    try:
        _thread.start_new_thread(call.leave_at_deadline, ())
        call.run()
    except BaseException as error:  # noqa: BLE001 (memory must never break the agent that uses it)
        os.write(2, f"erstwhile hook: {type(error).__name__}; `erstwhile doctor` may say why\n".encode())
    finally:
        call.leave()


def _folder() -> str:
    try:
        return os.getcwd()  # noqa: PTH109
    except OSError:
        return os.sep


def _input_waits() -> bool:
    import select

    try:
        return bool(select.select([0], [], [], 0)[0])
    except OSError:  # Windows cannot tell for a pipe
        return False


class _Call:
    def __init__(self, db: str | None) -> None:
        self._db = db
        self._at = time.time_ns() // 1000
        self._started = time.monotonic()
        self._allowed = channel.deadline()
        self._leaving = _thread.allocate_lock()
        self._pieces: list[bytes] = []
        self._size = 0
        self._input_ended = False
        self._kept = False
        self._output = b""

    def run(self) -> None:
        while piece := os.read(0, 1 << 20):
            self._size += len(piece)
            if self._size <= channel.LARGEST_INPUT:  # the rest is read all the same, or the agent meets a closed pipe
                self._pieces.append(piece)
        self._input_ended = True
        if not (given := self._given()):
            return
        location = channel.resolve(self._db)
        address = channel.address(location) if channel.idle_seconds() else None
        folder = _folder()
        header = channel.edition(location), self._at, os.fsencode(folder).hex().encode(), channel.surroundings()
        request = b"%s %d %s %s\n%s" % (*header, given)
        line = self._send(address, request) if address else None
        if line and self._first_byte(line, _PATIENCE) == channel.TAKEN:
            self._kept = True
            self._receive(line)
        else:
            self._run_cold(location, address, request, given, folder, line)

    def _given(self) -> bytes:
        return b"".join(self._pieces) if self._size <= channel.LARGEST_INPUT else b""

    def _run_cold(
        self, location: str, address: str | None, request: bytes, given: bytes, folder: str, line: _socket.socket | None
    ) -> None:
        """Nobody has taken the event: spool it, and get an answer if there is time."""
        from erstwhile.agents import cold, events

        cold.interrupt_in(_PROCESSOR_SECONDS - time.process_time(), self.leave, processor=True)
        if (report := events.read(given, self._at, folder)) is None:
            return
        report.keep(location)
        self._kept = True
        cold.interrupt_in(_HARD_DEADLINE - self._spent(), self.leave)
        if report.event.kind == "end":
            self._allowed = _AT_SESSION_END
        if not address:
            with cold.answering(location, report) as self._output:
                return
        first = self._first_byte(line, self._left()) if line else b""
        if first is None:
            cold.end_if_frozen(address)
        elif first != channel.TAKEN:
            line = self._restart(location, address, request)
        if line:
            self._receive(line)

    def _restart(self, location: str, address: str, request: bytes) -> _socket.socket | None:
        from erstwhile.agents import cold

        process = cold.start_resident(location, address)
        while self._left() > 0 and process.poll() in (None, 0):
            line = self._send(address, request)
            if line and self._first_byte(line, self._left()) == channel.TAKEN:
                return line
            time.sleep(0.02)
        return None

    def _send(self, address: str, request: bytes) -> _socket.socket | None:
        line = _socket.socket(_socket.AF_UNIX)
        try:
            line.settimeout(_PATIENCE)
            line.connect(f"{address}.sock")
            line.sendall(request)
            line.shutdown(_socket.SHUT_WR)
        except OSError:
            line.close()
            return None
        return line

    def _first_byte(self, line: _socket.socket, seconds: float) -> bytes | None:
        """None if it has not come yet. What is not `TAKEN` reads as the end of the line from then on."""
        try:
            line.settimeout(max(seconds, 0.001))
            return line.recv(1)
        except TimeoutError:
            return None
        except OSError:
            return b""

    def _receive(self, line: _socket.socket) -> None:
        answer = b""
        try:
            while not answer.endswith(b"\n"):
                line.settimeout(max(self._left(), 0.001))
                if not (piece := line.recv(1 << 16)):
                    return
                answer += piece
        except OSError:
            return
        self._output = answer.lstrip(channel.TAKEN + b"\n")

    def _spent(self) -> float:
        return time.monotonic() - self._started

    def _left(self) -> float:
        return self._allowed - self._spent()

    def leave_at_deadline(self) -> None:
        for step in range(1, round((_HARD_DEADLINE + _OVERTIME) / _STEP)):
            size = self._size
            time.sleep(_STEP)
            if self._kept or size > channel.LARGEST_INPUT:
                time.sleep(max(_HARD_DEADLINE - self._spent(), 0))
                break
            if step * _STEP >= _HARD_DEADLINE and not (_input_waits() or self._input_ended or self._size > size):
                try:
                    self._keep_unended()
                finally:
                    self.leave()
        self.leave()

    def _keep_unended(self) -> None:
        """An agent may send a whole event and leave the input open."""
        if given := self._given():
            from erstwhile.agents import events

            if report := events.read(given, self._at, _folder()):
                report.keep(channel.resolve(self._db))

    def leave(self) -> None:
        """Print the whole answer, if there is one, and exit. Only the first thread to get here does."""
        if self._leaving.acquire(timeout=0.1):
            try:
                while self._output:
                    self._output = self._output[os.write(1, self._output) :]
            finally:
                os._exit(0)
        os._exit(0)
