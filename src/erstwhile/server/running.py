"""Listen on a port and run the app."""

import signal
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, Self
from urllib.parse import quote

from erstwhile.errors import ErstwhileError, InputError
from erstwhile.memory import Memory
from erstwhile.recall import pipeline
from erstwhile.recall.query import make_query
from erstwhile.store import records

SHORTEST_TOKEN = 16


class Listener:
    """A bound socket. Binding comes first, so that a busy port fails at once and a printed link already works."""

    def __init__(self, host: str, port: int, token: str | None, names: Sequence[str] = ()) -> None:
        if token is not None and not (len(token) >= SHORTEST_TOKEN and all("!" <= one <= "~" for one in token)):
            raise InputError("token", f"give at least {SHORTEST_TOKEN} ASCII characters, without spaces")
        self._token, self._names = token, [host, *names]
        try:
            family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            self._address = ip_address(address[0])
            self.loopback = self._address.is_loopback
            if token is None and not self.loopback:
                raise InputError("host", f"other machines can reach {host}, so it needs a token")
            self._socket = socket.create_server((str(self._address), port), family=family, backlog=512)
        except (OSError, UnicodeError) as error:
            raise ErstwhileError(f"cannot listen on {host} port {port}: {error}") from error
        # Inherited by each connection. Without it a reply's body waits 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._names.append(str(self._address))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    @property
    def url(self) -> str:
        """Where this machine reaches the server."""
        own = ("127.0.0.1", "::1")[self._address.version == 6] if self._address.is_unspecified else str(self._address)
        return f"http://{f'[{own}]' if ':' in own else own}:{self._socket.getsockname()[1]}"

    def link(self, *, signed: bool) -> str:
        """The page. The token goes in the fragment, which browsers never send and servers never log."""
        return f"{self.url}/#token={quote(self._token, safe='')}" if signed and self._token else f"{self.url}/"

    def serve(self, memory: Memory, create_app: Callable[..., Any]) -> None:
        """Answer with one of the apps in `app.py` until interrupted or terminated."""
        import uvicorn

        warming = threading.Thread(target=_warm, args=(memory,), daemon=True)
        warming.start()
        app = create_app(memory, token=self._token, names=self._names)
        config = uvicorn.Config(
            app, log_level="warning", ws="none", server_header=False, timeout_keep_alive=75, timeout_graceful_shutdown=5
        )
        # uvicorn raises the signal again once it has stopped, which would skip closing the store.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([self._socket])
            warming.join(5)


def _warm(memory: Memory) -> None:
    """Load the models and the index before the first question, without logging one."""
    with suppress(ErstwhileError):  # the first real request reports it
        if records.after_number(memory.engine.store, 0, 1):
            pipeline.recall(memory.engine, make_query(memory.engine, "What changed last week?"))
