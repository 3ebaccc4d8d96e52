"""Make the cards of one batch on a second core while a long write stores the batch before it."""

import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from erstwhile.children import MARK, cores, start_child
from erstwhile.index.cards import make_cards
from erstwhile.settings import Settings
from erstwhile.store.passages import Card
from erstwhile.store.records import Row

_FAILURES = OSError, EOFError, TypeError, AttributeError, pickle.PickleError


class Analyst:
    """Only ever a saving: where its process cannot start, or dies, it returns nothing and the caller does the work."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._child: subprocess.Popen[bytes] | None = None
        self._tried = self._heard = self._busy = False

    def start(self) -> None:
        """Start the process, once. It takes some tenths of a second to be ready."""
        if not self._tried and cores() > 1:
            with suppress(OSError):
                self._child = start_child(__name__, stderr=subprocess.DEVNULL)
        self._tried = True

    def submit(self, rows: Sequence[Row]) -> None:
        """Hand over rows. Those handed over before must have been collected."""
        if self._child and self._child.stdin:
            try:
                message = self._settings.zone, self._settings.date_order, list(map(tuple, rows))
                self._child.stdin.write(pickle.dumps(message))
                self._child.stdin.flush()
                self._busy = True
            except _FAILURES:
                self.close()

    def collect(self) -> list[list[Card]]:
        """The cards of each row that was handed over, or of none."""
        busy, self._busy = self._busy, False
        if not (busy and self._child and self._child.stdout):
            return []
        try:
            self._heard = self._heard or any(line.endswith(MARK) for line in self._child.stdout)
            return [list(map(Card._make, cards)) for cards in pickle.load(self._child.stdout)]
        except _FAILURES:
            self.close()
            return []

    def close(self) -> None:
        """End the process."""
        child, self._child = self._child, None
        if child:
            child.kill()
            child.wait()
            for pipe in filter(None, (child.stdin, child.stdout)):
                with suppress(OSError):
                    pipe.close()


def serve() -> None:
    """The child's side: rows in, cards out, until its input ends."""
    sys.stdout.buffer.write(MARK)
    while True:
        try:
            zone, order, rows = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        settings = Settings(zone=zone, date_order=order)
        made = [list(map(tuple, make_cards(Row._make(row), settings))) for row in rows]
        sys.stdout.buffer.write(pickle.dumps(made))
        sys.stdout.buffer.flush()
