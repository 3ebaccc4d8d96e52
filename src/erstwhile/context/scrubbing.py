"""Take out of the log whatever would give away a forgotten record. In doubt an entry goes: it is only a log."""

from collections import Counter
from collections.abc import Iterable

from erstwhile.language.terms import terms
from erstwhile.store import activity
from erstwhile.store.protocol import Store, View
from erstwhile.store.records import Row

_RARE = 2
"""A word that no more passages than this hold, besides those forgotten, may be the very thing to forget."""


def scrub(store: Store, rows: Iterable[Row], scope: str) -> int:
    """Delete and count the queries that brought up `rows`, or whose words came from them.

    Queries in a sibling of `scope` never saw `rows`, and stay.
    """
    questions = {id: set(terms(question)) for id, question in activity.questions(store, scope)}
    asked = set[int]().union(*questions.values())
    ids: list[str] = []
    holders: Counter[int] = Counter()
    quoted: set[frozenset[int]] = set()
    for row in rows:
        ids.append(row.id)
        if asked:
            own = terms(row.text)
            holders.update(term for term in [*own, *terms(row.speaker or "")] if term in asked)
            if own and asked.issuperset(own):
                quoted.add(frozenset(own))
    with store.reading():
        counts = store.search(View(scope)).frequencies(list(holders)) if holders else []
    telling = {term for term, count in zip(holders, counts, strict=True) if count <= holders[term] + _RARE}
    doomed = [
        id
        for id, own in questions.items()
        if not telling.isdisjoint(own)
        or 2 * len(holders.keys() & own) > len(own)
        or any(text <= own for text in quoted)
    ]
    return activity.drop(store, doomed, ids)
