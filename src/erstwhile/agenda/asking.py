"""Put the agenda's items among the hits of a recall, each with its status and evidence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any

from erstwhile.agenda import matching, queue
from erstwhile.agenda.views import described
from erstwhile.index.engine import Engine
from erstwhile.language import agenda_questions
from erstwhile.language.agenda_questions import DONE, DROPPED, DUE, OPEN, PRIORITY, WORK, Asked
from erstwhile.recall import askings
from erstwhile.recall.query import Query
from erstwhile.recall.results import AgendaItem, Hit, Recall, Verdict
from erstwhile.store import passages, priorities, records, work
from erstwhile.store.agenda_texts import Entry
from erstwhile.types import Kind, State, from_micros, optional_instant
from erstwhile.versions import standing

PATH = "agenda"
"""What such a hit gives as its path and, if it has no record, as its origin."""
_SURE, _UNSURE = 0.95, 0.5
"""The least strength of a result with a match. They are set, not fitted."""
_ON_A_SUBJECT = 5
_CLOSED = {"completed": DONE, "done": DONE, "closed": DONE, "cancelled": DROPPED, "dropped": DROPPED, "lapsed": None}

Found = list[tuple[Entry, AgendaItem]]


def with_agenda(engine: Engine, query: Query, result: Recall, entries: Sequence[Entry]) -> Recall:
    """`result` with those of `entries` that its question is about. Call it inside the transaction that read them."""
    undated = query.question
    for date in result.reading.dates:
        undated = undated.replace(date.text, " ")
    asked = agenda_questions.read(undated)
    # A recap has been answered with conversations, and a caller who names paths wants only those.
    matches = [] if result.sessions or query.paths else matching.matches(engine, asked, entries)
    found = list(_standing(engine, query, [match.entry for match in matches]))
    if not asked.subject:
        found = _listed(found, asked, None if query.between else result.reading.window)
    elif asked.state == OPEN:
        found.sort(key=lambda pair: pair[1].closed_at is not None)
    most = min(query.k, _ON_A_SUBJECT) if asked.subject else query.k
    own = list(islice(_hits(engine, query, found), most + 1))
    hits = result.hits
    if own:
        sure = matches[0].sure
        # An item that is only on the subject does not displace an answer.
        lead = int(result.verdict == Verdict.FOUND and not (sure and asked.worded))
        hits = _merged(own[:most], hits, lead)[: query.k]
        verdict = Verdict.FOUND if sure or result.verdict == Verdict.FOUND else Verdict.WEAK
        more = ("the agenda holds more than these; raise k",) * (len(own) > query.k)
        result = replace(
            result,
            verdict=verdict,
            strength=max(result.strength, _SURE if sure else _UNSURE),
            missing=None if verdict == Verdict.FOUND else result.missing,
            notices=result.notices + more,
        )
    return (
        result if result.verdict == Verdict.NOTHING else replace(result, hits=_labelled(engine, query, hits, entries))
    )


def _standing(engine: Engine, query: Query, entries: Sequence[Entry]) -> Iterator[tuple[Entry, AgendaItem]]:
    """Each entry as it stood at the time that is asked about, if it existed then."""
    store, ids = engine.store, defaultdict(list)
    now = min((time for time in (query.view.now, query.as_of) if time is not None), default=None)
    until = work.FOREVER if now is None else now
    for one in entries:
        ids[one.kind if one.kind in (PRIORITY, WORK) else ""].append(one.id)
    fields: dict[str, dict[str, Any]] = {}
    for view in described(engine, queue.load(engine, ids[""], now), now, deep=False) if ids[""] else ():
        names = ("due_at", "on_event", "closed_at", "closed_by", "evidence")
        fields[view.id] = {"status": view.status.value} | {name: getattr(view, name) for name in names}
    for pinned in priorities.by_ids(store, ids[PRIORITY]) if ids[PRIORITY] else ():
        closure = {"status": "closed", "closed_at": optional_instant(pinned.closed_at), "evidence": pinned.evidence}
        fields[pinned.id] = closure if pinned.closed_at is not None and pinned.closed_at <= until else {"status": OPEN}
    for row in work.items(store, "", until, ids=ids[WORK]) if ids[WORK] else ():
        fields[row.id] = {"status": row.status, "closed_at": from_micros(row.at) if row.status in _CLOSED else None}
    for one in entries:
        if one.id in fields and one.at <= until:
            yield one, AgendaItem(kind=one.kind, id=one.id, text=one.text, **fields[one.id])


def _listed(found: Found, asked: Asked, window: tuple[datetime, datetime] | None) -> Found:
    """The items in the state and the time that are asked for: priorities, what is due, the rest, and closed ones."""

    def is_wanted(entry: Entry, item: AgendaItem) -> bool:
        state = _CLOSED.get(item.status, OPEN)
        if asked.state == DUE:
            return state == OPEN and (_within(window, [item.due_at]) if window else item.status == DUE)
        times = [item.closed_at] if asked.state in (DONE, DROPPED) else [from_micros(entry.at), item.due_at]
        return asked.state in (None, state) and (not window or _within(window, times))

    def urgency(pair: tuple[Entry, AgendaItem]) -> tuple[object, ...]:
        entry, item = pair
        if item.closed_at:
            return True, -item.closed_at.timestamp()
        due = item.due_at.timestamp() if item.due_at else float("inf")
        return False, item.kind != PRIORITY, item.status != DUE, due, -entry.at

    return sorted((pair for pair in found if is_wanted(*pair)), key=urgency)


def _within(window: tuple[datetime, datetime] | None, times: Sequence[datetime | None]) -> bool:
    return window is None or any(time and window[0] <= time < window[1] for time in times)


def _hits(engine: Engine, query: Query, found: Found) -> Iterator[Hit]:
    """A hit for each item that the query's filters let through. The items of one turn share a hit."""
    view, seen = query.view, set(askings.being_answered(engine, query) if found else ())
    between = query.between and (from_micros(query.between[0]), from_micros(query.between[1]))
    barred = (State.RETIRED,) if query.history else (State.RETIRED, State.SUPERSEDED)
    for entry, item in found:
        if entry.record in seen or not _within(between, [from_micros(entry.at), item.due_at, item.closed_at]):
            continue
        row = records.by_numbers(engine.store, [entry.record])[entry.record] if entry.record else _as_row(entry)
        in_session = not view.sessions or row.session in view.sessions
        if not (in_session and passages.voice_of(row).passes(view) and view.where.passes(row)):
            continue
        (record,) = standing.described(engine, [row], view.now) if entry.record else [row.record()]
        if record.state not in barred:
            seen |= {row.n} if entry.record else set()
            start = max(row.text.find(item.text), 0)
            span = start, min(start + len(item.text), len(row.text))
            passage, agenda = row.text[slice(*span)], () if entry.record else (item,)
            yield Hit(**vars(record), rank=0, score=1, paths=(PATH,), passage=passage, span=span, agenda=agenda)


def _as_row(entry: Entry) -> records.Row:
    """An item that a call added, as the note that it would be."""
    said = entry.at, None, entry.session, entry.source, Kind.NOTE.value, entry.scope
    return records.Row(0, entry.id, *said, None, PATH, entry.at, None, None, entry.text)


def _merged(own: list[Hit], ranked: list[Hit], lead: int) -> list[Hit]:
    """The agenda's hits after the first `lead` of the ranked ones, and after what replaced them. Each comes once."""
    paths, best = {hit.id: hit.paths for hit in ranked}, max((hit.score for hit in ranked), default=1)
    placed = {hit.id: replace(hit, score=best, paths=(*hit.paths, *paths.get(hit.id, ()))) for hit in own}
    later = [hit for hit in ranked if any(one.superseded_by == hit.id for one in own)]
    placed = {hit.id: replace(hit, score=best) for hit in later} | placed
    order = {hit.id: placed.get(hit.id, hit) for hit in (*ranked[:lead], *later, *own, *ranked)}
    return [replace(hit, rank=rank) for rank, hit in enumerate(order.values(), 1)]


def _labelled(engine: Engine, query: Query, hits: list[Hit], entries: Sequence[Entry]) -> list[Hit]:
    """The hits, each turn with all the items that came from it, however it was found."""
    ids = {number: id for id, number in records.numbers_of(engine.store, [hit.id for hit in hits]).items()}
    items = defaultdict(list)
    for entry, item in _standing(engine, query, [one for one in entries if one.record in ids]):
        items[ids[entry.record or 0]].append(item)
    return [
        replace(hit, agenda=tuple(sorted(items[hit.id], key=lambda item: hit.text.find(item.text))))
        if hit.id in items
        else hit
        for hit in hits
    ]
