"""A client for any OpenAI-compatible chat endpoint. Whatever it sends is masked here."""

import contextlib
import ipaddress
import json
import queue
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from erstwhile.errors import ModelError
from erstwhile.language.secrets import mask, mask_value

MAX_REPLY_BYTES = 1 << 20
RETRY_SECONDS = 0.5
MAX_RETRY_SECONDS = 2.0
_BUSY = (429, 503)
_ROUTE = "/chat/completions"
_LOCAL_DOMAINS = ("localhost", "localdomain", "local", "internal", "lan")
_ADVICE = {401: "check ERSTWHILE_LLM_KEY", 403: "check ERSTWHILE_LLM_KEY", 404: "check the URL and ERSTWHILE_LLM_MODEL"}


@dataclass(frozen=True)
class _Reply:
    status: int
    body: bytes
    retry_after: str


def _as_text(message: object) -> str:
    return message if isinstance(message, str) else json.dumps(message, ensure_ascii=False)


class Llm:
    """A language model at `url`, such as `http://localhost:8080/v1`. Safe to share between threads."""

    def __init__(self, url: str, *, model: str | None = None, key: str | None = None, timeout: float = 30.0) -> None:
        self._url = url.strip()
        self._model = model
        self._key = (key or "").strip()
        self._timeout = timeout

    @property
    def name(self) -> str:
        """The model's name, else the endpoint's host. It holds no credentials."""
        try:
            return self._model or urlsplit(self._url).netloc.rpartition("@")[2] or "unnamed"
        except ValueError:
            return "unnamed"

    def complete(
        self,
        system: str,
        user: str | Mapping[str, Any],
        *,
        max_tokens: int = 300,
        json_schema: Mapping[str, Any] | None = None,
        render: Callable[[Any], str] = _as_text,
    ) -> str:
        """The model's reply at temperature 0, within the time-out, or `ModelError`.

        `user` is text or data. Each text in it is masked by itself, before `render` escapes, joins or shortens any.

        With `json_schema` the endpoint is asked to follow it, and the reply is sure to parse as JSON. Not every
        endpoint enforces a schema, so check the shape.
        """
        request: dict[str, Any] = {
            "messages": [
                {"role": "system", "content": mask(system)},
                {"role": "user", "content": render(mask_value(user))},
            ],
            "max_tokens": max_tokens,
            "temperature": 0,
        }
        if self._model:
            request["model"] = self._model
        if json_schema is not None:
            request["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": json_schema},
            }
        reply = self._exchange(request, time.monotonic() + self._timeout)
        if reply.status != 200:
            raise self._refusal(reply)
        text = self._content(reply.body)
        return text if json_schema is None else self._json(text)

    def _exchange(self, request: dict[str, Any], deadline: float) -> _Reply:
        reply = self._post(request, deadline)
        if reply.status == 400 and b"max_completion_tokens" in reply.body:
            # Reasoning models name the limit differently and take no temperature.
            request["max_completion_tokens"] = request.pop("max_tokens")
            del request["temperature"]
            reply = self._post(request, deadline)
        if reply.status in _BUSY:
            pause = _pause(reply.retry_after)
            if pause <= MAX_RETRY_SECONDS and time.monotonic() + pause < deadline:
                time.sleep(pause)
                reply = self._post(request, deadline)
        return reply

    def _post(self, request: dict[str, Any], deadline: float) -> _Reply:
        """Post from a thread: httpx times each read alone, so a dripping reply would outlast any deadline."""
        outcome: queue.SimpleQueue[_Reply | Exception] = queue.SimpleQueue()

        def send() -> None:
            try:
                outcome.put(self._send(request, deadline))
            except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
                outcome.put(error)

        threading.Thread(target=send, name="erstwhile-llm", daemon=True).start()
        try:
            result = outcome.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            raise self._late() from None
        if isinstance(result, Exception):
            raise result
        return result

    def _send(self, request: dict[str, Any], deadline: float) -> _Reply:
        import httpx

        # Text may hold lone surrogates, which servers refuse even when escaped.
        content = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        url, headers = self._endpoint(), self._headers()
        try:
            timeout = max(0.001, deadline - time.monotonic())
            # A client that is given a transport ignores the proxy variables.
            direct = httpx.HTTPTransport() if is_local(urlsplit(url).hostname or "") else None
            with (
                httpx.Client(transport=direct, timeout=timeout) as client,
                client.stream("POST", url, content=content, headers=headers) as response,
            ):
                body = bytearray()
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise self._error(f"sent a reply larger than {MAX_REPLY_BYTES >> 20} MB")
                    if time.monotonic() > deadline:
                        raise self._late()
                return _Reply(response.status_code, bytes(body), response.headers.get("retry-after", ""))
        except httpx.TimeoutException:
            raise self._late() from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
            raise self._error(f"cannot be reached ({self._quote(str(error))}); check ERSTWHILE_LLM_URL") from None

    def _endpoint(self) -> str:
        with contextlib.suppress(ValueError):
            url = urlsplit(self._url)
            if url.scheme in ("http", "https") and url.hostname and url.port != 0:
                path = url.path.rstrip("/").removesuffix(_ROUTE) if url.path.strip("/") else "/v1"
                return url._replace(path=path + _ROUTE).geturl()
        raise ModelError("ERSTWHILE_LLM_URL is not an http or https URL such as http://localhost:8080/v1")

    def _headers(self) -> dict[str, str]:
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError("ERSTWHILE_LLM_KEY holds characters that a header cannot carry")
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        return headers | {"Authorization": f"Bearer {self._key}"} if self._key else headers

    def _content(self, body: bytes) -> str:
        try:
            text = json.loads(body)["choices"][0]["message"]["content"]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise self._error("sent a malformed reply") from None
        if not isinstance(text, str) or not text.strip():
            raise self._error("sent a reply without text")
        return text.strip().encode(errors="replace").decode()

    def _json(self, text: str) -> str:
        text = text.removeprefix("```json").removeprefix("```").removesuffix("```").strip()
        try:
            json.loads(text)
        except (ValueError, RecursionError):
            raise self._error("sent a malformed reply: not JSON, or cut off at the token limit") from None
        return text

    def _refusal(self, reply: _Reply) -> ModelError:
        if reply.status == 429:
            return self._error("is rate limited (status 429); try again later")
        if reply.status in _ADVICE:  # Such replies often quote part of the key.
            return self._error(f"answered with status {reply.status}; {_ADVICE[reply.status]}")
        said = reply.body.decode(errors="replace")
        with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
            said = str(json.loads(said)["error"]["message"])
        return self._error(f"answered with status {reply.status}: {self._quote(said) or 'no reason given'}")

    def _quote(self, text: str) -> str:
        """Another party's words, made fit for a message: short, printable and without the key."""
        if self._key:
            text = text.replace(self._key, "[key]")
        return "".join(character if character.isprintable() else " " for character in text[:200]).strip()

    def _late(self) -> ModelError:
        return self._error(f"timed out after {self._timeout:g} s")

    def _error(self, problem: str) -> ModelError:
        return ModelError(f"the LLM {self.name} {problem}")


def is_local(host: str) -> bool:
    """Whether a host is this machine or on its own network, going by its name or address alone."""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.rstrip(".").rpartition(".")[2] in _LOCAL_DOMAINS


def _pause(retry_after: str) -> float:
    try:
        return max(0.0, float(retry_after))
    except ValueError:
        return RETRY_SECONDS
