"""A store as one Markdown document. Stored text is escaped, so that it renders as it was written."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TypeVar

from erstwhile.agenda.intentions import Intentions
from erstwhile.agenda.priorities import Priorities
from erstwhile.agenda.work import FIELDS, Work
from erstwhile.index.engine import Engine
from erstwhile.knowledge.facts import Facts
from erstwhile.language.display import printable
from erstwhile.store import records, scopes, tables
from erstwhile.types import Progress, Record, State
from erstwhile.versions import standing

# What acts in CommonMark and in GitHub's extensions of it. An underscore within a word does not.
_MARKUP = re.compile(
    r"[\\`*\[<~|$#]|(?<=\])\(|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w{1,32};)|:(?=//)|(?<=www)\."
    r"|^[-+=>:]|^\d{1,9}[.)](?!\S)",
    re.MULTILINE,
)
_INDENTED = re.compile(r"^[^\S\n]", re.MULTILINE)
_MOST_SESSIONS = 1_000
_Item = TypeVar("_Item")


def document(engine: Engine, scope: str, numbers: list[int] | None, progress: Progress | None = None) -> Iterator[str]:
    """Inside `reading`: the pieces of the document for what is at or under `scope`, or for some records there."""
    yield f"# Memory{f' of {_inline(scope)}' if scope else ''}\n\nTimes are in {engine.settings.zone}.\n"
    for title, lines in _summaries(engine, scope).items() if numbers is None else ():
        if lines:
            yield f"\n## {title}\n\n" + "".join(f"- {line}\n" for line in lines)
    selected = scopes.at_or_under(scope) if numbers is None else tables.about(tables.RECORDS, numbers)
    done, heading = 0, None
    total = tables.count(engine.store, "records", selected)
    for rows in records.pages(engine.store, selected):
        for record in standing.described(engine, rows):
            place = " · ".join(filter(None, (_time(engine, record.at)[:10], record.scope, record.session)))
            if place != heading:
                yield f"\n## {_inline(heading := place)}\n"
            yield _record(engine, record)
        done += len(rows)
        if progress:
            progress(done, total)


def _summaries(engine: Engine, scope: str) -> dict[str, list[str]]:
    def own(items: Iterable[_Item]) -> list[_Item]:
        return [item for item in items if scopes.contains(scope, getattr(item, "scope", None) or "")]

    priorities, work = Priorities(engine), Work(engine)
    states = own(work.latest(scope=scope, limit=_MOST_SESSIONS))
    return {
        "Priorities": [
            _inline(f"{one.text} (closed: {one.evidence})" if one.evidence else one.text)
            for one in own([*priorities.open(scope=scope), *priorities.closed(scope=scope)])
        ],
        "Intentions": [
            _inline(f"{one.text} ({one.status}{f', {_time(engine, one.due_at)}' if one.due_at else ''})")
            for one in own(Intentions(engine).all(scope=scope))
        ],
        "Working state": [
            _inline(f"{one.session}, {field.replace('_', ' ')}: {_plain(value)}")
            for one in states
            for field in FIELDS
            if (value := getattr(one, field))
        ],
        "Work items": [_inline(f"{one.text} ({one.status})") for one in own(work.items(scope=scope))],
        "Facts": [
            _inline(f"{one.key}: {_plain(one.value)} (since {_time(engine, one.valid_from)})")
            for one in own(Facts(engine).all(scope=scope))
        ],
    }


def _record(engine: Engine, record: Record) -> str:
    notes = [_time(engine, record.at)[11:], record.source, record.kind, f"`{record.id}`"]
    if record.state != State.CURRENT:
        notes.append(f"**{record.state}**" + (f" by `{record.superseded_by}`" if record.superseded_by else ""))
    speaker = f"**{_inline(record.speaker)}** · " if record.speaker else ""
    quoted = "".join(f"> {line}\n" for line in _block(printable(record.text)).split("\n"))
    return f"\n{speaker}{' · '.join(notes)}\n\n{quoted}"


def _block(text: str) -> str:
    """Paragraphs with their line breaks kept; or a code block, which alone can show indentation."""
    if _INDENTED.search(text):
        fence = "`" * (1 + max(map(len, re.findall("``+", text)), default=2))
        return f"{fence}\n{text}\n{fence}"
    return re.sub(r"(?<=.)\n(?=.)", "  \n", _escaped(text))


def _inline(text: str) -> str:
    return _escaped(printable(" ".join(text.split())))


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda found: "&lt;" if found[0] == "<" else f"{found[0][:-1]}\\{found[0][-1]}", text)


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _time(engine: Engine, instant: datetime) -> str:
    return instant.astimezone(engine.settings.zone).strftime("%Y-%m-%d %H:%M")
