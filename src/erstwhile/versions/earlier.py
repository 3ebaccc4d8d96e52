"""Find every older version of some records."""

from collections.abc import Sequence

from erstwhile.index.engine import Engine
from erstwhile.store import corrections, facts, links, records
from erstwhile.store.records import Row
from erstwhile.versions.facts import order
from erstwhile.versions.standing import counted


def earlier_versions(engine: Engine, rows: Sequence[Row]) -> set[int]:
    """What the records replaced, directly or not: by a link, as a value of one fact, or under one `ref`.

    A record of which only some words were replaced is not among them.
    """
    store, found = engine.store, set[int]()
    standing = {corrections.latest(store, row).n for row in rows}  # a correction has taken over the links
    frontier = standing | {row.n for row in rows}
    while frontier:
        steps = [link for link in counted(engine, list(frontier), None) if link.later in frontier]
        reached = {link.earlier for link in steps if link.kind == links.SUPERSEDES and not link.ended}
        for claim in facts.by_numbers(store, list(frontier - found)):
            reached.update(one.n for one in facts.in_scope(store, claim.key, claim.scope) if order(one) < order(claim))
        for row in records.openings(store, list(frontier), 0).values():
            reached.update(records.before_under_ref(store, row))
        frontier = reached - found
        found |= reached
    return found
