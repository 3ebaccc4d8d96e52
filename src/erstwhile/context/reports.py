"""The log as callers read it."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from erstwhile.context.usage import Label
from erstwhile.store import activity
from erstwhile.store.activity import MEMORIES, RECALL, QueryRow
from erstwhile.store.protocol import Store
from erstwhile.types import from_micros


@dataclass(frozen=True)
class Surfaced:
    """One thing that was shown. `block` is `recall` for a search's result. `label` is None until a turn follows."""

    id: str
    block: str
    paths: tuple[str, ...]
    label: Label | None


@dataclass(frozen=True, kw_only=True)
class Logged:
    """A `recall`, or a turn that was given `context`. `recall(question, scope=scope, **options)` asks it again."""

    id: str
    kind: str
    at: datetime
    question: str
    """For a turn, what the prompt says without its boilerplate. Empty at the start of a session."""
    scope: str | None
    session: str | None
    options: dict[str, Any]
    verdict: str | None
    results: tuple[str, ...]
    """The ids of the records that the search gave, best first."""
    used: tuple[str, ...]
    """Those of `results` that the agent went on to use."""
    items: tuple[Surfaced, ...]


@dataclass(frozen=True)
class Share:
    """How many items were surfaced, and how many of them have each label."""

    name: str
    surfaced: int
    used: int
    consulted: int
    ignored: int
    unlabelled: int


@dataclass(frozen=True)
class Shares:
    """An item that several paths found counts under each."""

    total: Share
    by_block: list[Share]
    by_path: list[Share]


def logged(store: Store, rows: Sequence[QueryRow]) -> list[Logged]:
    """Queries with what they brought up."""
    items = defaultdict(list)
    for query, id, block, paths, label in activity.items_of(store, [row.id for row in rows]):
        items[query].append(Surfaced(id, block, tuple(paths.split()), Label(label) if label else None))
    return [_logged(row, items[row.id]) for row in rows]


def shares(store: Store, scope: str, since: int) -> Shares:
    """The labels of everything surfaced in `scope` since an instant."""
    blocks: dict[str, Counter[str | None]] = defaultdict(Counter)
    paths: dict[str, Counter[str | None]] = defaultdict(Counter)
    for block, names, label, count in activity.tallies(store, scope, since):
        for tally in (blocks[block], *(paths[name] for name in names.split())):
            tally[label] += count
    return Shares(_share("total", sum(blocks.values(), Counter())), _largest_first(blocks), _largest_first(paths))


def _logged(row: QueryRow, items: Sequence[Surfaced]) -> Logged:
    found = [item for item in items if item.block in (RECALL, MEMORIES)]
    return Logged(
        id=row.id,
        kind=row.kind,
        at=from_micros(row.at),
        question=row.question,
        scope=row.scope or None,
        session=row.session,
        options=json.loads(row.options),
        verdict=row.verdict,
        results=tuple(item.id for item in found),
        used=tuple(item.id for item in found if item.label == Label.USED),
        items=tuple(items),
    )


def _share(name: str, tally: Counter[str | None]) -> Share:
    return Share(name, tally.total(), tally[Label.USED], tally[Label.CONSULTED], tally[Label.IGNORED], tally[None])


def _largest_first(tallies: Mapping[str, Counter[str | None]]) -> list[Share]:
    return sorted((_share(*entry) for entry in tallies.items()), key=lambda share: (-share.surfaced, share.name))
