"""Keep numpy's own threads off the cores while a model needs them.

After each product they spin for a while, which makes the reader a third slower. The products here are too small to gain
from them.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from erstwhile.children import at_fork


class _Limit:
    """The limit is the whole process's, so the first user sets it and the last lifts it."""

    def __init__(self) -> None:
        self.lock, self.users, self.lift = threading.Lock(), 0, ExitStack()


_limit = _Limit()
_controller = cache(ThreadpoolController)
at_fork(in_child=lambda: setattr(_limit, "lock", threading.Lock()))


@contextmanager
def single_threaded() -> Iterator[None]:
    """Numpy uses one thread for the length of the block."""
    with _limit.lock:
        if not _limit.users:
            _limit.lift.enter_context(_controller().limit(limits=1, user_api="blas"))
        _limit.users += 1
    try:
        yield
    finally:
        with _limit.lock:
            _limit.users -= 1
            if not _limit.users:
                _limit.lift.close()
