"""Reads that look only at a version's neighbours, against the whole timeline. All sample text is invented."""

import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from erstwhile import Memory
from erstwhile.store import facts, links, migrations, records, runs
from erstwhile.types import optional_instant, to_micros
from erstwhile.versions.facts import in_force, known, timeline
from erstwhile.versions.standing import standings

SOURCES = ["operator", "tool", "agent", "agent"]


def day(number):
    return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=number)


def whole_standings(spans, moment):
    """Each claim's state, successor, end, predecessors and disputes, from every span of its key."""
    found = {span.claim.n: ["current", [], span.end, set(), set()] for span in spans}
    for span in spans:
        own = found[span.claim.n]
        if span.replaced_by:
            found[span.replaced_by.n][3].add(span.claim.n)
        if span.end is not None and span.end <= moment:
            end = span.claim.valid_from if span.never_held else span.end
            begun = span.replaced_by and span.replaced_by.valid_from <= moment
            own[:3] = "superseded", [span.replaced_by.n] if begun else [], end
            continue
        for stronger in span.outranked_by:
            if stronger.end is None or moment < stronger.end:
                own[0] = "disputed"
                own[4].add(stronger.claim.n)
                found[stronger.claim.n][4].add(span.claim.n)
    return found


def random_fact(memory, draw, key):
    start = draw.randrange(8)
    end = day(start + draw.randrange(1, 4)) if draw.random() < 0.25 else None
    times = {"valid_from": day(start), "valid_to": end, "at": day(draw.randrange(8))}
    return memory.facts.set(key, draw.randrange(4), source=draw.choice(SOURCES), **times)


@pytest.mark.parametrize("seed", range(2))
def test_neighbours_give_what_the_whole_timeline_does(location, no_models, seed):
    draw = random.Random(seed)
    with Memory(location, settings=no_models) as memory:
        engine, store = memory.engine, memory.engine.store
        for key in "abc":
            for _ in range(14):
                fact = random_fact(memory, draw, key)
                assert fact in memory.facts.history(key)
            ids = [fact.id for fact in memory.facts.history(key)]
            memory.forget(ids.pop(draw.randrange(len(ids))))
            for number in records.numbers_of(store, draw.sample(ids, 3)).values():
                for retired in (True, False)[: draw.randint(1, 2)]:
                    records.set_retired(store, number, retired, to_micros(day(draw.randrange(8))))
            if key == "c":  # as a merge leaves them
                store.run("UPDATE facts SET source = NULL, at = NULL WHERE record - record / 3 * 3 = 0")
            for now in (None, *(to_micros(day(number)) for number in range(0, 9, 2))):
                spans = timeline(known(store, facts.claims(store, [key]), now))
                for number, expected in whole_standings(spans, now or engine.now()).items():
                    got = standings(engine, [number], now)[number]
                    assert [got.state, got.replaced_by, got.valid_to, {*got.replaces}, {*got.disputes}] == expected
                for as_of in range(9):
                    fact = memory.facts.get(key, as_of=day(as_of), now=optional_instant(now))
                    held = [
                        (span.claim.id, optional_instant(span.end)) for span in in_force(spans, to_micros(day(as_of)))
                    ]
                    assert ([(fact.id, fact.valid_to)] if fact else []) == held[:1]


@pytest.mark.parametrize("seed", range(2))
def test_forgetting_leaves_the_other_values_as_they_held_or_unknown(location, no_models, seed):
    draw = random.Random(seed)
    times = [{"as_of": day(as_of), "now": day(now)} for as_of in range(8) for now in range(8)]
    with Memory(location, settings=no_models) as memory:
        for key in "abc":
            for value in range(7):
                memory.facts.set(key, value, valid_from=day(draw.randrange(8)), at=day(draw.randrange(8)))
            before = [memory.facts.get(key, **when) for when in times]
            gone = draw.choice(memory.facts.history(key))
            memory.forget(gone.id)
            for when, old in zip(times, before, strict=True):
                new = memory.facts.get(key, **when)
                assert (new and new.id) == (old.id if old and old.id != gone.id else None)


def check_runs(store):
    """Every run is an unbroken row of links that stand and have no rival."""
    steps = sorted(runs.touching(store, range(1, 100)), key=lambda step: (step.run, step.place))
    standing = [link[:2] for link in links.touching(store, range(1, 100))]
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        assert [ends for ends in standing if ends[0] == step.later or ends[1] == step.earlier] == [step[:2]]
        if following and following.run == step.run:
            assert (following.earlier, following.place) == (step.later, step.place + 1)
            assert following.at >= step.at
    return standing


@pytest.mark.parametrize("seed", range(2))
def test_runs_follow_every_change_to_the_links(location, no_models, seed):
    draw = random.Random(seed)
    with Memory(location, settings=no_models) as memory:
        store = memory.engine.store
        ids = [memory.remember(f"Draft {n}", at=day(n + draw.choice([0, 0, 0, 0, 3]))).id for n in range(24)]
        for place in draw.sample(range(23), 23) if seed else range(23):
            memory.links.supersede(ids[place], ids[place + 1])
        for _ in range(14):
            link, change = draw.choice(memory.links.list()), draw.randrange(4)
            if change == 0:
                memory.forget(*(ids.pop(draw.randrange(len(ids))) for _ in range(draw.randint(1, 2))))
            elif change == 1:
                memory.links.supersede(*(ids[place] for place in sorted(draw.sample(range(len(ids)), 2))))
            else:
                (memory.links.undo, memory.links.confirm)[change - 2](link.id)
            standing, start = check_runs(store), draw.randrange(1, 25)
            reached = {start}
            for later, earlier in sorted(standing):
                reached |= {later} if earlier in reached else set()
            assert {n for n in range(1, 25) if links.leads_to(store, start, n, "supersedes")} == reached


def test_the_migration_finds_the_runs_of_an_older_store(location, no_models):
    with Memory(location, settings=no_models) as memory:
        store = memory.engine.store
        ids = [memory.remember(f"Draft {n}", at=day(n)).id for n in range(12)]
        for old, new in (*pairwise(ids[:11]), (ids[4], ids[11])):
            memory.links.supersede(old, new)
        store.run("DELETE FROM runs")
        for statement in migrations.statements(range(2, 3), "sqlite"):
            if statement.startswith(("INSERT INTO runs", "WITH RECURSIVE walked")):
                store.run(statement)
        check_runs(store)
        assert store.rows("SELECT count(*) FROM runs GROUP BY run ORDER BY 1") == [(4,), (5,)]
