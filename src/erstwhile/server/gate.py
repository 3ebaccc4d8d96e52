"""What every request passes first: its Host and Origin, its token and its size."""

import hmac
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from erstwhile.agents import surrogates
from erstwhile.errors import StoreError
from erstwhile.server.failures import refusal
from erstwhile.server.tokens import OWNER, Grant, Tokens, digest

MAX_BODY = 8 * 2**20
OPEN_PATHS = frozenset(("/", "/health", "/docs", "/openapi.json"))
"""With `/static/`, all that needs no token. None of it comes from the store."""

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Gate:
    """ASGI middleware. It denies by default, so a new route is private without anyone remembering to say so."""

    def __init__(self, app: ASGIApp, tokens: Tokens, secret: str | None, names: Iterable[str]) -> None:
        self._app, self._tokens = app, tokens
        self._owner = None if secret is None else digest(secret)
        self._names = {name.lower() for name in names}
        self._any_address = not self._names.isdisjoint(("0.0.0.0", "::"))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        is_open = scope["path"] in OPEN_PATHS or scope["path"].startswith("/static/")

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-cache" if is_open else "no-store"
                MutableHeaders(scope=message).update({**_HEADERS, "Cache-Control": caching})
            await send(message)

        headers = Headers(scope=scope)
        refused = self._foreign(headers) or (None if is_open else await self._sign_in(scope, headers))
        if refused is None:
            body = await _whole_body(headers, receive)
            if body is not None:
                return await self._app(scope, _replaying(surrogates.replaced(body), receive), send_guarded)
            refused = refusal(413, "body", f"is over the limit of {MAX_BODY:,} bytes")
        await refused(scope, receive, send_guarded)

    def _foreign(self, headers: Headers) -> ASGIApp | None:
        """Refuse another site's name pointed at this address, and another site's page."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_own(_hostname(f"//{host}")):
            return refusal(403, "Host", f"{host!r:.80} is not a name of this server; --allow-host adds one")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return refusal(403, "Origin", f"pages from {origin!r:.80} may not call this server")
        return None

    def _is_own(self, name: str) -> bool:
        with suppress(ValueError):
            if ip_address(name).is_loopback or self._any_address:
                return True
        return name == "localhost" or name in self._names

    async def _sign_in(self, scope: Scope, headers: Headers) -> ASGIApp | None:
        try:
            grant = await self._grant(headers.get("authorization"))
        except StoreError:
            return refusal(503, None, "the store cannot be read, so the token cannot be checked")
        if grant is None:
            problem = "send a valid token as `Authorization: Bearer TOKEN`"
            return refusal(401, "Authorization", problem, {"WWW-Authenticate": "Bearer"})
        scope["grant"] = grant
        return None

    async def _grant(self, authorization: str | None) -> Grant | None:
        if authorization is None:
            return OWNER if self._owner is None else None
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer":
            return None
        if self._owner and hmac.compare_digest(digest(secret.strip()), self._owner):
            return OWNER
        return await run_in_threadpool(self._tokens.find, secret.strip())


def _hostname(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.username is None and parts.port != 0:
            return parts.hostname or ""
    return ""


async def _whole_body(headers: Headers, receive: Receive) -> bytes | None:
    """The request's body, or None once it is known to be too long. A chunked one declares no length."""
    declared = headers.get("content-length", "")
    if declared.isdecimal() and int(declared[:20]) > MAX_BODY:
        return None
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > MAX_BODY or message["type"] == "http.disconnect":
            return None
        if not message.get("more_body"):
            return bytes(body)


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
