"""Stream the objects of a JSON file, whether they are lines, an array, or a list inside a wrapping object.

This drives the standard decoder over a sliding buffer. Unlike the streaming parsers it gives line numbers and accepts
lone surrogates, which real exports contain.
"""

import json
import re
from collections.abc import Generator, Iterator
from itertools import count
from typing import Any, NamedTuple, TextIO

from erstwhile.errors import FormatError
from erstwhile.ingest.reader import HEAD_SIZE, File, Problem

LONGEST_VALUE = 100_000_000
"""Characters in one line or one conversation."""
_CHUNK = 1 << 20
_SMALL_WRAPPER = 4 * _CHUNK
_LISTS = ("messages", "results", "conversations", "conversation", "memories", "data", "items", "records", "rows")
_NAMES_LIST = re.compile(rf'"(?:{"|".join(_LISTS)})"\s*:\s*\[')
_OWN_CONTENT = frozenset({"text", "content", "mapping", "chat_messages", "type"})
_TOO_DEEP = "the JSON is nested too deeply"
_TOO_LONG = f"one value is longer than the limit of {LONGEST_VALUE:,} characters"
_PADDING = " \t\n\0\x1a\x1e\ufeff"
_NOT_SPACE = re.compile(f"[^{_PADDING}]")
_decode = json.JSONDecoder(strict=False).raw_decode

Json = dict[str, Any]


class Item(NamedTuple):
    """One object of a file."""

    origin: str
    value: Json
    parent: Json
    """The object whose list holds this one. Items of one list share it; it is empty where there is none."""


def as_object(value: object) -> Json:
    """The value if it is an object, else an empty one: no vendor's shape can be relied on."""
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Json]:
    """The objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: object) -> str:
    """The value if it is a string, else an empty one."""
    return value if isinstance(value, str) else ""


def parsed(text: str) -> Any:
    """The value that a text spells, or None."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def is_json(file: File) -> bool:
    """Whether the file starts like JSON, or is JSON Lines under a broken first line."""
    head = file.head.lstrip(_PADDING)
    return bool(re.match(r'\{\s*["}]|\[\s*(?:[{\[]\s*["{\[}\]]|\]\s*\Z)', head)) or is_lines(file)


def is_lines(file: File) -> bool:
    """Whether the file is JSON Lines."""
    head = file.head.lstrip(_PADDING)
    lines = [line for line in head.split("\n", 40)[:40] if line.strip()]
    if not lines or re.match(r'\[\s*[{\[\]]|\{\s*\n\s*"', head) or _wraps_lines(head):
        return False
    if len(lines) == 1 and len(file.head) == HEAD_SIZE:
        return head[0] == "{" and _has_second_line(file)
    objects = sum(isinstance(parsed(line.strip(_PADDING + ",")), dict) for line in lines)
    if head[0] == "{" or file.suffix in (".jsonl", ".ndjson"):
        return objects > 0 or len(file.head) == HEAD_SIZE or file.suffix != ".json"
    return objects * 2 > len(lines) and file.suffix != ".md"


def _wraps_lines(head: str) -> bool:
    """Whether the first lines open a list of objects, and the lines below are its members as far as they go."""
    opening, second_line = re.split(r"\n[ \t,]*\{", head, maxsplit=1)[0], head.find("\n") + 1
    if not second_line or head[0] != "{" or not _NAMES_LIST.search(opening):
        return False
    try:
        return json.JSONDecoder().raw_decode(head)[1] > second_line
    except (ValueError, RecursionError) as error:
        return isinstance(error, json.JSONDecodeError) and error.pos > second_line and _may_go_on(error, head)


def _may_go_on(error: ValueError, text: str) -> bool:
    """Whether more text could mend what the decoder stopped at."""
    return getattr(error, "pos", 0) > len(text) - 16 or "Unterminated" in str(error)


def _has_second_line(file: File) -> bool:
    with file.text() as stream:
        stream.read(HEAD_SIZE // 2)
        _skip_line(stream)
        return stream.read(HEAD_SIZE).lstrip().startswith("{")


def _skip_line(stream: TextIO) -> None:
    while (piece := stream.readline(_CHUNK)) and not piece.endswith("\n"):
        pass


def json_items(file: File) -> Generator[Item | Problem, None, None]:
    """Every object in the file. A broken line is a `Problem`; a break inside one big value is a `FormatError`."""
    by_line = is_lines(file)
    with file.text() as stream:
        yield from _lines(stream, file.name) if by_line else _Document(stream, file.name).items()


def nested_items(file: File, path: tuple[str, ...]) -> Iterator[Item | Problem]:
    """The objects in the lists named `path[-1]`, reached through the other names. A parent has all outer fields."""
    with file.text() as stream:
        yield from _Document(stream, file.name).nested(path, file.name, {})


def _nested(value: object, path: tuple[str, ...], origin: str, outer: Json, depth: int) -> Iterator[Item | Problem]:
    """`nested_items` of a value that is in hand. `depth` is the first name in `path` that may still come."""
    if isinstance(value, list):
        for position, member in enumerate(value, 1):
            yield from _nested(member if isinstance(member, dict) else 0, path, inside(origin, position), outer, depth)
    elif not isinstance(value, dict):
        yield Problem(origin, "expected a JSON object")
    elif depth == len(path):
        yield Item(origin, value, outer)
    else:
        for place, name in enumerate(path[depth:], depth + 1):
            if value.get(name):
                yield from _nested(value[name], path, origin, outer | value, place)


def _lines(stream: TextIO, name: str) -> Iterator[Item | Problem]:
    parent: Json = {}
    for number, line in enumerate(iter(lambda: read_line(stream), ""), 1):
        yield from line_items(line, f"{name}:{number}", parent)


def read_line(stream: TextIO) -> str | None:
    """The next line: empty at the end of the file, and None if it is too long to hold."""
    line = stream.readline(LONGEST_VALUE)
    if len(line) == LONGEST_VALUE and not line.endswith("\n"):
        _skip_line(stream)
        return None
    return line


def line_items(line: str | None, origin: str, parent: Json) -> Iterator[Item | Problem]:
    """The objects on a line that `read_line` gave."""
    if line is None:
        yield Problem(origin, _TOO_LONG)
        return
    line, end = line.strip(_PADDING), 0
    if line.startswith(("```", "//", "#")):  # a code fence or a comment
        return
    try:
        while end < len(line):  # files joined with no line end between them leave two values on a line
            value, end = _decode(line, end)
            yield from _unwrapped(origin, value, parent)
            while end < len(line) and line[end] in _PADDING + ",":
                end += 1
    except ValueError as error:
        yield Problem(origin, f"the line is broken or half-written JSON ({_complaint(error)})")
    except RecursionError:
        yield Problem(origin, _TOO_DEEP)


def _complaint(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return error.msg.removesuffix(" at").removesuffix(" starting").lower()
    return "a number is too long"


def _unwrapped(origin: str, value: object, parent: Json, depth: int = 0) -> Iterator[Item | Problem]:
    if isinstance(value, dict):
        wraps = depth < 3 and _OWN_CONTENT.isdisjoint(value)
        name = next((name for name in _LISTS if isinstance(value.get(name), list)), None) if wraps else None
        if name is None:
            yield Item(origin, value, parent)
            return
        parent, value = value, value[name]
    elif isinstance(value, list) and depth < 3 and as_objects(value):
        parent = {}
    else:
        yield Problem(origin, "expected a JSON object")
        return
    for position, member in enumerate(value, 1):
        yield from _unwrapped(inside(origin, position), member, parent, depth + 1)


def inside(origin: str, position: object) -> str:
    """The origin of a part of what `origin` names: `file#3`, then `file#3.1`."""
    return f"{origin}.{position}" if re.search(r"#[\d.]+\Z", origin) else f"{origin}#{position}"


class _Document:
    """JSON that is not laid out in lines."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self._stream, self._name = stream, name
        self._buffer, self._at, self._lines_before = "", 0, 0

    def items(self) -> Iterator[Item | Problem]:
        while first := self._peek():
            if first == "[":
                yield from self._array({})
                continue
            try:
                value = self._value(_SMALL_WRAPPER)
            except FormatError:
                if first != "{":
                    raise
                yield from self._wrapper()  # large or cut short: take it a member at a time
            else:
                yield from _unwrapped(self._name, value, {})

    def nested(self, path: tuple[str, ...], origin: str, outer: Json, depth: int = 0) -> Iterator[Item | Problem]:
        """`nested_items` of the next value. One that is large or cut short is taken a member at a time."""
        if self._take("["):
            for position in count(1):
                if self._take("]"):
                    return
                if self._peek() == "[":
                    raise self._broken("expected a JSON object", self._at)
                yield from self.nested(path, inside(origin, position), outer, depth)
                self._take(",")
        try:
            value = self._value(LONGEST_VALUE if depth == len(path) else _SMALL_WRAPPER)
        except FormatError:
            if depth == len(path) or self._peek() != "{":
                raise
        else:
            yield from _nested(value, path, origin, outer, depth)
            return
        members = dict(outer)
        for name in self._names():
            if name in path[depth:]:
                yield from self.nested(path, origin, members, path.index(name) + 1)
            else:
                members[name] = self._value()

    def _names(self) -> Iterator[str]:
        """The names in the object that starts here. The caller reads the value of each."""
        self._at += 1
        while not self._take("}"):
            name = self._value()
            if not isinstance(name, str) or not self._take(":"):
                raise self._broken("expected a name and a colon", self._at)
            yield name
            self._take(",")

    def _array(self, parent: Json) -> Iterator[Item | Problem]:
        self._at += 1
        position = 0
        while not self._take("]"):
            position += 1
            yield from _unwrapped(f"{self._name}#{position}", self._value(), parent, 1)
            self._take(",")

    def _wrapper(self) -> Iterator[Item | Problem]:
        members: Json = {}
        streamed = False
        for name in self._names():
            if name in _LISTS and self._peek() == "[" and _OWN_CONTENT.isdisjoint(members):
                streamed = True
                yield from self._array(members)
            else:
                members[name] = self._value()
        if not streamed:
            yield Item(self._name, members, {})

    def _value(self, limit: int = LONGEST_VALUE) -> Any:
        self._peek()
        while True:
            try:
                value, end = _decode(self._buffer, self._at)
            except RecursionError:
                raise self._broken(_TOO_DEEP, self._at) from None
            except ValueError as error:
                at = getattr(error, "pos", self._at)
                may_go_on = _may_go_on(error, self._buffer)
                if may_go_on and len(self._buffer) - self._at >= limit:
                    raise self._broken(_TOO_LONG, self._at) from None
                if not may_go_on or not self._fill():
                    raise self._broken(f"the JSON is broken or cut short ({_complaint(error)})", at) from None
            else:
                if end < len(self._buffer) or not self._fill():  # a number may go on in the next chunk
                    self._at = end
                    return value

    def _fill(self) -> bool:
        """Drop what has been read and at least double the rest. False at the end of the file."""
        more = self._stream.read(max(_CHUNK, len(self._buffer) - self._at))
        if more:
            self._lines_before += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _peek(self) -> str:
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._fill():
                return ""
        self._at = found.start()
        return found[0]

    def _take(self, character: str) -> bool:
        found = self._peek() == character
        self._at += found
        return found

    def _broken(self, reason: str, at: int) -> FormatError:
        line = self._lines_before + self._buffer.count("\n", 0, at) + 1
        return FormatError(f"line {line}: {reason}; nothing after it was read")
