"""Arguments that several commands read the same way."""

import io
import json
import re
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from erstwhile.cli.common import say
from erstwhile.errors import InputError, NotFoundError
from erstwhile.language.fields import MAX_TEXT, checked_text, scope_path

if TYPE_CHECKING:
    from erstwhile.memory import Memory

_SHORTEST_PREFIX = 4
_MOST_BYTES = 4 * MAX_TEXT  # in any encoding
_SIGNS = {"==": "eq", "!=": "ne", ">=": "gte", "<=": "lte", "=": "eq", ">": "gt", "<": "lt"}
_COMPARISON = re.compile(rf"\s*([^=<>]+?)\s*({'|'.join(_SIGNS)})\s*([^=<>\s].*)", re.DOTALL)


def text_or_stdin(words: tuple[str, ...]) -> str:
    """The words of the command line, or for a lone `-` standard input, without its last line break."""
    if words != ("-",):
        return " ".join(words)
    from erstwhile.ingest.decoding import encoding_of

    data = sys.stdin.buffer.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise InputError("text", f"standard input is over the limit of {MAX_TEXT:,} characters")
    encoding = encoding_of(io.BytesIO(data))
    if encoding is None:
        raise InputError("text", "standard input is not text")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError("text", f"standard input is not valid {encoding} at byte {error.start:,}") from None
    if not encoding.startswith("utf"):
        say(f"note: standard input was read as {encoding}, a guess; if letters look wrong, send UTF-8", err=True)
    return text.removesuffix("\n").removesuffix("\r")


def _filter(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, Any] | None:
    """Each `--where` is a JSON object, or a comparison whose value is JSON if it can be and otherwise text."""
    tests: dict[str, dict[str, Any]] = {}
    for one in given:
        for key, wanted in _tests(one).items():
            held = tests.setdefault(key, {})
            named = wanted if isinstance(wanted, dict) else {"in" if isinstance(wanted, list) else "eq": wanted}
            if not held.keys().isdisjoint(named):
                raise click.BadParameter(f'{key} is given twice; for any of several values write {key}=["a","b"]')
            held.update(named)
    return tests if given else None


def _tests(given: str) -> dict[str, Any]:
    if given.lstrip().startswith("{"):
        try:
            return dict(json.loads(given))
        except (ValueError, RecursionError) as error:
            raise click.BadParameter(f"{given!r:.80} is not a JSON object: {error}") from None
    if not (found := _COMPARISON.fullmatch(given)):
        raise click.BadParameter(f"{given!r:.80} is not a test such as topic=billing or 'total>=50'")
    key, sign, value = found.groups()
    with suppress(ValueError, RecursionError):
        value = json.loads(value, parse_constant=str)
    name = _SIGNS[sign]
    return {key: {{"eq": "in", "ne": "nin"}.get(name, name) if isinstance(value, list) else name: value}}


where_option = click.option(
    "--where",
    metavar="TEST",
    multiple=True,
    callback=_filter,
    help="Only records whose meta passes: topic=billing, 'total>=50' or a JSON object. May be repeated.",
)


def whole_id(memory: "Memory", given: str, scope: str | None = None, field: str = "id") -> str:
    """The id of the one record that a read in `scope` sees whose id starts with `given`."""
    from erstwhile.store import records, scopes

    prefix, reader = checked_text(field, given, 1_000).strip().lower(), scope_path(scope)
    rows = records.by_prefix(memory.engine.store, prefix, 100) if len(prefix) >= _SHORTEST_PREFIX else []
    ids = sorted(row.id for row in rows if scopes.sees(reader, row.scope))
    if len(ids) > 1:
        raise InputError(field, f"{given!r} could be {' or '.join(ids[:5])}; give more of it")
    if not ids:
        hint = f"; give at least {_SHORTEST_PREFIX} characters of an id" if len(prefix) < _SHORTEST_PREFIX else ""
        raise NotFoundError(field, f"there is no record {given!r:.80}{hint}")
    return ids[0]
