"""The subjects of beliefs, and the records that support them."""

from collections import defaultdict
from collections.abc import Sequence

from erstwhile.store import links
from erstwhile.store.protocol import Store

EXTRACTED = "claims"
"""The origin of a belief that a language model drew from a record."""

_UNTOUCHED = "r.kind = 'belief' AND NOT EXISTS (SELECT 1 FROM retirements t WHERE t.record = r.n)"


def add(store: Store, number: int, scope: str, subject: str | None, support: Sequence[int]) -> None:
    """Describe a belief whose record exists. It keeps its first subject, and gains any new support."""
    if subject is not None:
        store.run("INSERT INTO beliefs VALUES (?, ?, ?) ON CONFLICT DO NOTHING", number, scope, subject)
    store.run_many("INSERT INTO supports VALUES (?, ?) ON CONFLICT DO NOTHING", [(number, n) for n in support])


def subjects(store: Store, numbers: Sequence[int]) -> dict[int, str]:
    """The subject of each of those beliefs that has one."""
    return dict(store.rows("SELECT record, subject FROM beliefs WHERE record IN ?", list(numbers)))


def support(store: Store, numbers: Sequence[int]) -> dict[int, list[str]]:
    """The ids of the records behind each belief, in said order."""
    query = "SELECT s.belief, r.id FROM supports s JOIN records r ON r.n = s.record WHERE s.belief IN ? ORDER BY r.at"
    found = defaultdict(list)
    for belief, id in store.rows(query, list(numbers)):
        found[belief].append(id)
    return found


def evidence(store: Store, numbers: Sequence[int]) -> dict[int, list[int]]:
    """The numbers of the records behind each belief that cites any."""
    found = defaultdict(list)
    for belief, record in store.rows("SELECT belief, record FROM supports WHERE belief IN ?", list(numbers)):
        found[belief].append(record)
    return found


def derived_from(store: Store, numbers: Sequence[int]) -> list[int]:
    """The extracted beliefs that cite any of these records, and so must be forgotten with them."""
    query = "SELECT DISTINCT r.n FROM supports s JOIN records r ON r.n = s.belief WHERE s.record IN ? AND r.origin = ?"
    return [number for (number,) in store.rows(query, list(numbers), EXTRACTED)]


def lapsed(store: Store, before: int) -> list[int]:
    """Beliefs whose lifetime had run out by `before`, and that nobody has ever retired or restored."""
    return [n for (n,) in store.rows(f"SELECT r.n FROM records r WHERE r.expires_at <= ? AND {_UNTOUCHED}", before)]


def undermined(store: Store, now: int) -> list[int]:
    """Extracted beliefs whose record had been replaced by `now`, and that nobody has ever retired or restored."""
    query = (
        "SELECT DISTINCT r.n FROM supports s JOIN records r ON r.n = s.belief JOIN links l ON l.earlier = s.record"
        f" WHERE r.origin = ? AND l.kind = ? AND l.effective <= ? AND l.ended_start IS NULL"
        f" AND coalesce(l.review, '') <> ? AND {_UNTOUCHED}"
    )
    return [n for (n,) in store.rows(query, EXTRACTED, links.SUPERSEDES, now, links.UNDONE)]
