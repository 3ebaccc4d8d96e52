"""A client for any OpenAI-compatible chat endpoint. Whatever it sends is masked here."""

import contextlib
import ipaddress
import json
import queue
import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from erstwhile.errors import ModelError
from erstwhile.language.secrets import mask, mask_value
from erstwhile.language.secrets.masker import Masker

MAX_REPLY_BYTES = 1 << 20
RETRY_SECONDS = 0.5
MAX_RETRY_SECONDS = 2.0
THINKING_TOKENS = 8_000
_BUSY = (429, 503, 529)
_ROUTE = "/chat/completions"
_LOCAL_DOMAINS = ("localhost", "localdomain", "local", "internal", "lan")
# The fields that an endpoint may refuse, each with the words of such a refusal.
_REFUSALS = {
    "max_tokens": rb"max_completion_tokens",
    "temperature": rb"temperature",
    "response_format": rb"response_format|schema",
    "reasoning_effort": rb"reasoning|think",
}
_BOUNDS = ("minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum")
# Some chat templates open the block themselves, so that the reply only closes it.
_THOUGHT = re.compile(r"\A(?:\s*<think>.*?(?:</think>|\Z)|.*?</think>\n)", re.DOTALL)


@dataclass(frozen=True)
class _Reply:
    status: int
    body: bytes
    retry_after: str

    @property
    def starved(self) -> bool:
        """OpenAI may answer with an error when thinking has used up the tokens."""
        return self.status == 400 and b"output limit was reached" in self.body


@dataclass(frozen=True)
class _Choice:
    """A reply's text without its thinking. It is `starved` if thinking took the tokens that the text needed."""

    text: str
    starved: bool


def _as_text(message: object) -> str:
    return message if isinstance(message, str) else json.dumps(message, ensure_ascii=False)


class Llm:
    """A language model at `url`, such as `http://localhost:8080/v1`. Safe to share between threads."""

    def __init__(
        self,
        url: str,
        *,
        model: str | None = None,
        key: str | None = None,
        timeout: float = 30.0,
        masker: Masker | None = None,
    ) -> None:
        self._url = url.strip()
        self._model = model
        self._key = (key or "").strip()
        self._timeout = timeout
        self._masker = masker or Masker()
        self._refused: frozenset[str] = frozenset()
        self._thinks = False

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
        """The model's reply without its thinking, within the time-out, or `ModelError`.

        The temperature is 0 where the model allows that. One that is found to think gets more than `max_tokens`.

        `user` is text or data. Each text in it is masked by itself, before `render` escapes, joins or shortens any.

        With `json_schema` the endpoint is asked to follow it, and the reply is sure to parse as JSON. Not every
        endpoint enforces a schema, so check the shape.
        """
        request: dict[str, Any] = {"max_tokens": max_tokens, "temperature": 0}
        if self._model:
            request["model"] = self._model
        if json_schema is not None:
            # The prompt tells an endpoint that ignores the format, and holds the bounds that the format cannot.
            system += f"\n\nReply only with JSON that fits this schema: {json.dumps(json_schema)}"
            request["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": _strict(json_schema)},
            }
        request["messages"] = [
            {"role": "system", "content": mask(system)},
            {"role": "user", "content": render(self._masker.data(mask_value(user)))},
        ]
        deadline = time.monotonic() + self._timeout
        if self._thinks or (choice := self._choice(self._exchange(request, deadline), max_tokens)).starved:
            self._thinks = True
            request |= {"max_tokens": max_tokens + THINKING_TOKENS, "reasoning_effort": "none"}
            choice = self._choice(self._exchange(request, deadline), request["max_tokens"])
        if choice.starved:
            raise self._error(f"sent a malformed reply: thinking used up its {request['max_tokens']} tokens")
        if not choice.text:
            raise self._error("sent a malformed reply, without text")
        return choice.text if json_schema is None else self._json(choice.text)

    def _exchange(self, request: dict[str, Any], deadline: float) -> _Reply:
        """Post again without each field that is refused, and once if the endpoint is busy."""
        refused, waited = self._refused, False
        while True:
            sent = {name: value for name, value in request.items() if name not in refused}
            if "max_tokens" in refused:
                sent["max_completion_tokens"] = request["max_tokens"]
            reply = self._post(sent, deadline)
            if reply.status == 200 or reply.starved:
                self._refused |= refused
            elif reply.status in (400, 422):
                named = {name for name, words in _REFUSALS.items() if name in sent and re.search(words, reply.body)}
                if named:
                    refused |= named
                    continue
            elif reply.status in _BUSY and not waited:
                pause, waited = _pause(reply.retry_after), True
                if pause <= MAX_RETRY_SECONDS and time.monotonic() + pause < deadline:
                    time.sleep(pause)
                    continue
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

    def _choice(self, reply: _Reply, max_tokens: int) -> _Choice:
        if reply.starved:
            return _Choice("", starved=True)
        if reply.status != 200:
            raise self._refusal(reply)
        try:
            choice = json.loads(reply.body)["choices"][0]
            message = choice["message"]
            text, blocks = _THOUGHT.subn("", message.get("content") or "")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._error("sent a malformed reply") from None
        text = text.strip().encode(errors="replace").decode()
        # Hidden thinking shows only in a text that is too short to have used the tokens.
        thought = blocks or message.get("reasoning") or message.get("reasoning_content") or len(text) < max_tokens
        return _Choice(text, starved=bool(thought) and choice.get("finish_reason") == "length")

    def _json(self, text: str) -> str:
        """The JSON of a reply, which may stand in a fence or among sentences."""
        fenced = re.findall(r"```(?:json)?(.*?)```", text, re.DOTALL)
        for candidate in (text, *fenced, text[text.find("{") : text.rfind("}") + 1]):
            with contextlib.suppress(ValueError, RecursionError):
                json.loads(candidate)
                return candidate.strip()
        raise self._error("sent a malformed reply: not JSON, or cut off at the token limit")

    def _refusal(self, reply: _Reply) -> ModelError:
        if reply.status in (401, 403):  # Such replies often quote part of the key.
            return self._error(f"answered with status {reply.status}; check ERSTWHILE_LLM_KEY")
        said = reply.body.decode(errors="replace")
        with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
            said = str(json.loads(said)["error"]["message"])
        problem = "is rate limited or out of quota" if reply.status == 429 else f"answered with status {reply.status}"
        problem += f": {self._quote(said) or 'no reason given'}"
        if reply.status == 404:
            problem += "; check ERSTWHILE_LLM_MODEL and ERSTWHILE_LLM_URL, which usually ends in /v1"
        elif reply.status == 400 and not self._model and "model" in said:
            problem += "; ERSTWHILE_LLM_MODEL is not set"
        return self._error(problem)

    def _quote(self, text: str) -> str:
        """Another party's words, made fit for a message: short, printable and without the key."""
        if self._key:
            text = text.replace(self._key, "[key]")
        return "".join(character if character.isprintable() else " " for character in text[:200]).strip()

    def _late(self) -> ModelError:
        return self._error(f"timed out after {self._timeout:g} s; ERSTWHILE_LLM_TIMEOUT allows more")

    def _error(self, problem: str) -> ModelError:
        return ModelError(f"the LLM {self.name} {problem}")


def is_local(host: str) -> bool:
    """Whether a host is this machine or on its own network, going by its name or address alone."""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.rstrip(".").rpartition(".")[2] in _LOCAL_DOMAINS


def _strict(schema: Any) -> Any:
    """A schema in the subset that both OpenAI and Anthropic enforce: closed objects, and no bounds."""
    if not isinstance(schema, Mapping):
        return schema
    kept = {word: value for word, value in schema.items() if word not in _BOUNDS}
    if "items" in kept:
        kept["items"] = _strict(kept["items"])
    if "properties" in kept:
        kept["properties"] = {name: _strict(value) for name, value in kept["properties"].items()}
        kept.setdefault("additionalProperties", False)
    return kept


def _pause(retry_after: str) -> float:
    try:
        return max(0.0, float(retry_after))
    except ValueError:
        return RETRY_SECONDS
