"""The records that mention a name, and the other names in them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from erstwhile.errors import InputError
from erstwhile.index import cards
from erstwhile.index.engine import Engine
from erstwhile.index.rebuild import current_cards
from erstwhile.language.entities import Entity, any_form, entities_among
from erstwhile.language.fields import checked_text
from erstwhile.language.terms import TOKEN, fold, terms, word
from erstwhile.store import records
from erstwhile.store.protocol import Search, View
from erstwhile.store.records import Row
from erstwhile.types import Record, When
from erstwhile.versions import standing

MAX_NAME = 200
MOST_READ = 500
"""Passages examined, last written first, so that a hub costs no more than any other name."""
MOST_RECORDS, MOST_NAMES = 50, 30
_UNSPACED_FROM = "\u0e00"


@dataclass(frozen=True)
class Neighbour:
    """A name, and in how many of the records it is."""

    name: str
    count: int


@dataclass(frozen=True, kw_only=True)
class Neighbourhood:
    """`records` are the latest of the `mentions` that were found, newest first."""

    name: str
    mentions: int
    complete: bool
    """False if the name is so common that only its last few hundred mentions were read and counted."""
    records: list[Record]
    neighbours: list[Neighbour]


def neighbourhood(engine: Engine, name: str, *, scope: str | None = None, now: When | None = None) -> Neighbourhood:
    """Look a name up as whole words, whatever their case. Retired records are left out."""
    shown = checked_text("name", name, MAX_NAME).strip()
    wanted = _spelling(TOKEN.findall(shown))
    if not any(map(str.isalnum, wanted)):
        raise InputError("name", f"{shown!r:.80} has no word in it")
    view = View(scope=engine.scope(scope), now=engine.optional_instant("now", now))
    with engine.store.reading():
        search = engine.store.search(view)
        ids, complete = _candidates(search, shown, wanted)
        found = [(row, tokens) for row, tokens in _tokenised(engine, ids) if _mentions(tokens, wanted)]
        rows = sorted({row.n: row for row, _ in found}.values(), key=lambda row: (row.at, row.n), reverse=True)
        return Neighbourhood(
            name=shown,
            mentions=len(rows),
            complete=complete,
            records=standing.described(engine, rows[:MOST_RECORDS], view.now),
            neighbours=_names(search, found, but=wanted),
        )


def recent_names(engine: Engine, *, scope: str | None = None, now: When | None = None) -> list[Neighbour]:
    """The commonest names in what was said last."""
    with engine.store.reading():
        search = engine.store.search(View(scope=engine.scope(scope), now=engine.optional_instant("now", now)))
        return _names(search, _tokenised(engine, search.latest(MOST_READ).tolist()))


def _spelling(tokens: Iterable[str]) -> str:
    """Words levelled and set between spaces, so that a test for a substring is one for whole words."""
    return f" {' '.join(word(token).plain for token in tokens)} "


def _mentions(tokens: Sequence[str], wanted: str) -> bool:
    """A script without spaces has no whole words, so there any run of characters counts."""
    unspaced = min(wanted.replace(" ", "")) >= _UNSPACED_FROM
    return (wanted.strip() if unspaced else wanted) in _spelling(tokens)


def _candidates(search: Search, name: str, wanted: str) -> tuple[list[int], bool]:
    """Passages with the name's rarest term, or marked with its first words as a name; and whether that is all."""
    keys = [any_form(" ".join(wanted.split()[:2]))]
    if own := terms(name):
        keys.append(min(zip(search.frequencies(own), own, strict=True))[1])
    held = [ids.tolist() for ids in search.holding(keys, MOST_READ + 1)]
    ids = list(dict.fromkeys(id for some in held for id in some))
    return ids[:MOST_READ], len(ids) <= MOST_READ


def _tokenised(engine: Engine, ids: Sequence[int]) -> Iterator[tuple[Row, list[str]]]:
    found = current_cards(engine, list(ids))
    rows = records.by_numbers(engine.store, list({card.record for card in found}))
    for card in found:
        yield rows[card.record], TOKEN.findall(cards.passage(card, rows[card.record].text))


def _names(search: Search, found: Iterable[tuple[Row, list[str]]], but: str = "") -> list[Neighbour]:
    """A word that was only seen opening a sentence counts if it is surely a name somewhere else."""
    best: dict[str, Entity] = {}
    mentions: set[tuple[str, int]] = set()
    for row, tokens in found:
        for entity in entities_among(tokens):
            level = fold(entity.text)
            if f" {level} " not in but:
                mentions.add((level, row.n))
                if level not in best or (entity.certain and not best[level].certain):
                    best[level] = entity
    counts = Counter(level for level, _ in mentions)
    leading = sorted(counts, key=lambda level: (-counts[level], level))[: 4 * MOST_NAMES]
    doubtful = [level for level in leading if not best[level].certain]
    elsewhere = search.frequencies([best[level].leads[0] for level in doubtful]) if doubtful else []
    words = {level for level, count in zip(doubtful, elsewhere, strict=True) if not count}
    return [Neighbour(best[level].text, counts[level]) for level in leading if level not in words][:MOST_NAMES]
