"""Candidate search over one view of a PostgreSQL store.

Numbers are written into the statements; the only text, session names, is a parameter. The right plan follows from
counts that are known here and that the planner can only guess, so `+ 0` keeps it from the indexes that are not meant.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from erstwhile.store import passages, records, shortlist
from erstwhile.store.postgres import lexemes
from erstwhile.store.protocol import Ids, Period, Vector, View

if TYPE_CHECKING:
    from erstwhile.store.postgres.store import PostgresStore

_ORDER = "ORDER BY cost, at DESC, id DESC"
_COUNTED = 5_000
"""In a view of up to this many passages every frequency is exact."""
_ENOUGH_SAMPLED = 20
_SCORED = 1_000
_MOST_SCORED = 30_000
_RESCORED = 400
_MOST_TERMS = 200
_MOST_MENTIONS = 5_000
_MOST_VOICE_LEXEMES = 32
_GRAPH_COST = 15_000
"""A walk of the HNSW graph takes as long as comparing this many passages one by one."""


class PostgresSearch:
    """See `store.protocol.Search`."""

    def __init__(self, database: "PostgresStore", view: View) -> None:
        self._database = database
        self._sessions = list(view.sessions)
        self._counts: dict[int, int] = {}
        self._period_sizes: dict[Period, int] = {}
        self._mentions: dict[Period, list[int]] = {}
        self._voices: list[int] | None = None
        if view.scope or view.speakers or view.sources or view.kinds:
            self._voices = [n for n, voice in passages.voices(database, view.scope, None).items() if voice.passes(view)]
        self._passing = view.where.numbers(database, records.selection(view.scope)) if view.where else None
        self._retired = records.retired(database, view.now)
        self._total, heard, newest = database.rows(
            "SELECT coalesce(sum(passages), 0), coalesce(sum(passages) FILTER (WHERE voice IN ?), 0),"
            " (SELECT coalesce(max(at), 0) FROM postings) FROM tallies",
            self._voices or [],
        )[0]
        if heard == self._total:
            self._voices = None
        self._now = view.now if view.now is not None and view.now < newest else None
        self.size = self._count(self._total if self._voices is None else heard)

    def frequencies(self, terms: Sequence[int]) -> list[int]:
        unknown = [term for term in dict.fromkeys(terms) if term not in self._counts]
        if unknown and self.size:
            counted, sample = (f"(SELECT count(*) FROM {self._holders(t)})" for t in ("postings", "posting_sample"))
            if self.size > _COUNTED:
                estimate = f"least(seen * {lexemes.SAMPLE}, {self.size})"
                counted = f"(SELECT CASE WHEN seen < {_ENOUGH_SAMPLED} THEN {counted} ELSE {estimate} END"
                counted += f" FROM (SELECT {sample} AS seen OFFSET 0) sample)"
            self._counts.update(zip(unknown, self._for_each(unknown, counted), strict=True))
        return [self._counts.get(term, 0) for term in terms]

    def holding(self, terms: Sequence[int], limit: int) -> list[Ids]:
        if not terms or not self.size:
            return [_ids(()) for _ in terms]
        newest = f"ARRAY(SELECT id FROM {self._holders('postings')} ORDER BY id + 0 DESC LIMIT {int(limit)})"
        return [_ids(found) for found in self._for_each(terms, newest)]

    def rare(self, terms: Sequence[int], most: int) -> list[Ids]:
        if not terms or not self.size:
            return [_ids(()) for _ in terms]
        lists = self._for_each(terms, f"ARRAY(SELECT id FROM {self._holders('postings')} LIMIT {int(most) + 1})")
        return [_ids(sorted(found, reverse=True) if len(found) <= most else ()) for found in lists]

    def matching(self, terms: Sequence[int], weights: Sequence[float], limit: int, within: Period | None = None) -> Ids:
        summed: dict[int, float] = {}
        for term, weight, count in zip(terms, weights, self.frequencies(terms), strict=True):
            if count and weight > 0:
                summed[term] = summed.get(term, 0) + float(weight)
        kept = sorted(summed, key=lambda term: -summed[term])[:_MOST_TERMS]
        choices = self._choices(within) if kept else 0
        if not choices:
            return _ids(())
        total = " + ".join(f"CASE WHEN terms @@ '{t:x}'::tsquery THEN {summed[t]!r}::float8 ELSE 0 END" for t in kept)
        columns = f"id, at, digest, -({total}) / (length + {shortlist.LENGTH_OFFSET}) AS cost"

        def best(source: str) -> Ids:
            return self._least(f"SELECT {columns} FROM (SELECT * FROM {source} LIMIT {_MOST_SCORED}) found", limit)

        if within and choices <= 2 * _SCORED:
            return best(f"{self._among('postings', within)} WHERE ts_match_vq(terms, '{lexemes.any_term(kept)}')")
        counts = {term: self._counts[term] for term in kept}
        during = f" AND {_inside(within)}" if within else ""
        # A period keeps only its share of what the index finds, so more must be asked for.
        budget = max(_SCORED, 4 * limit) * min(self.size // choices, 3)
        while True:
            query, single = lexemes.promising(counts, summed, self.size, budget)
            found = best(self._holders("postings", f"'{self._narrowed(query)}'") + during) if query else _ids(())
            if len(found) >= limit or single == len(kept):
                return found
            budget *= 4

    def nearest(self, vector: Vector, limit: int, within: Period | None = None) -> Ids:
        choices = self._choices(within)
        if not choices:
            return _ids(())
        wanted = min(shortlist.long_length(limit, choices), max(min(10 * limit, _RESCORED), 3 * limit))
        bits = f"x'{shortlist.signs(vector).hex()}'"
        # The graph holds every passage, so the smaller the share that may be seen, the longer the walk.
        found = _ids(())
        if choices**2 > _GRAPH_COST * self._total:
            wanted = min(wanted, 7 * limit)  # each further step of a walk costs as much as the first
            source = f"SELECT id, at, digest, signs <~> {bits} AS cost FROM sketches WHERE {self._seen()}"
            if within:
                source += (
                    f" AND ({_said('at + 0', within)} OR id + 0 = ANY({_array(self._mentioning(within))}::int8[]))"
                )
            found = self._capped(f"{source} ORDER BY cost LIMIT {wanted}", wanted, shortlist.COPIES_SHORTLISTED)[0]
        if len(found) < wanted // 2:
            source = f"SELECT id, at, digest, hamming_distance(signs, {bits}) AS cost"
            source += f" FROM {self._among('sketches', within)}"
            found = self._least(source, wanted, copies=shortlist.COPIES_SHORTLISTED, enough=wanted * 3 // 4)
        return shortlist.rescored(self._database, vector, found.tolist(), limit)

    def latest(self, limit: int, within: Period | None = None) -> Ids:
        if not self.size:
            return _ids(())
        newest = "(SELECT id, at, digest, 0 AS cost FROM postings WHERE {} ORDER BY at DESC, id DESC LIMIT {{take}})"
        return self._least(" UNION ALL ".join(map(newest.format, self._parts(within))), limit)

    def _least(self, source: str, limit: int, copies: int = shortlist.COPIES, enough: int | None = None) -> Ids:
        """The `limit` rows of least cost, passing over surplus copies of one text. `source` may use `{take}`."""
        take = 2 * limit if enough is None else limit
        while True:
            best = f"SELECT * FROM ({source.replace('{take}', str(take))}) parts {_ORDER} LIMIT {take}"
            found, taken = self._capped(best, limit, copies)
            if len(found) >= (enough or limit) or taken < take:
                return found
            take *= 16

    def _capped(self, source: str, limit: int, copies: int) -> tuple[Ids, int]:
        """The best rows of `source` without surplus copies, and how many rows it had."""
        ((found, taken),) = self._rows(
            f"SELECT (array_agg(id {_ORDER}) FILTER (WHERE copy <= {copies}))[:{int(limit)}], count(*)"
            f" FROM (SELECT *, row_number() OVER (PARTITION BY digest {_ORDER}) AS copy FROM ({source}) best) numbered"
        )
        return _ids(found or ()), taken

    def _for_each(self, terms: Sequence[int], expression: str) -> list[Any]:
        """An expression's value for each term, which it knows as `wanted`."""
        queries = ",".join(f'"{self._narrowed(f"{term:x}")}"' for term in terms)
        listed = f"unnest('{{{queries}}}'::tsquery[]) WITH ORDINALITY AS listed (wanted, place)"
        return [value for (value,) in self._rows(f"SELECT {expression} FROM {listed} ORDER BY place")]

    def _narrowed(self, query: str) -> str:
        few = self._voices and len(self._voices) <= _MOST_VOICE_LEXEMES and self.size < self._total / 16
        return f"({query})&({lexemes.any_voice(self._voices or ())})" if few else query

    def _holders(self, table: str, query: str = "wanted") -> str:
        return f"{table} WHERE terms @@ {query}::tsquery AND {self._seen()}"

    def _among(self, table: str, period: Period | None) -> str:
        """The visible rows of a table, found through its indexes on voice, time and record."""
        parts = " UNION ALL ".join(f"SELECT * FROM {table} WHERE {part}" for part in self._parts(period))
        return f"({parts}) inside"

    def _parts(self, period: Period | None) -> list[str]:
        """Tests that between them pass each visible row of a period once. An index serves each."""
        seen = self._seen(indexed=True)
        if period is None:
            return [seen]
        mentions = [f"id = ANY({_array(ids)}::int8[])"] if (ids := self._mentioning(period)) else []
        return [f"{seen} AND {_said('at', period)}", *mentions]

    def _mentioning(self, period: Period) -> list[int]:
        """The visible passages that mention a period, but were not said in it."""
        if period.terms and period not in self._mentions:
            holders = self._holders("postings", f"'{self._narrowed(lexemes.any_term(period.terms))}'")
            outside = f"SELECT id FROM {holders} AND NOT ({_said('at + 0', period)}) ORDER BY at + 0 DESC, id DESC"
            self._mentions[period] = self._rows(f"SELECT ARRAY({outside} LIMIT {_MOST_MENTIONS})")[0][0]
        return self._mentions.get(period, [])

    def _seen(self, *, indexed: bool = False) -> str:
        """The test of the view."""
        tests, plus = ["true"], "" if indexed else " + 0"
        if self._voices is not None:
            tests.append(f"voice{plus} = ANY({_array(self._voices)}::int4[])")
        if self._now is not None:
            tests.append(f"at{plus} <= {int(self._now)}")
        if self._retired:
            tests.append(f"record <> ALL({_array(self._retired)}::int8[])")
        if self._passing is not None:
            tests.append(f"record{plus} = ANY({_array(self._passing)}::int8[])")
        if self._sessions:
            among = "SELECT n FROM records WHERE session = ANY($1)"
            tests.append(f"record = ANY(ARRAY({among}))" if indexed else f"(record IN ({among})) IS TRUE")
        return " AND ".join(tests)

    def _choices(self, period: Period | None) -> int:
        """How many passages of the view lie in a period. Those of a long one are counted in the sample."""
        if period is None or not self.size:
            return self.size
        if period not in self._period_sizes:
            said = self._parts(period)[0]
            ((count,),) = self._rows(
                f"SELECT CASE WHEN few <= {_COUNTED} THEN few"
                f" ELSE greatest(few, (SELECT count(*) * {lexemes.SAMPLE} FROM posting_sample WHERE {said})) END"
                f" FROM (SELECT count(*) AS few FROM (SELECT FROM postings WHERE {said} LIMIT {_COUNTED + 1}) a) b"
            )
            self._period_sizes[period] = min(count + len(self._mentioning(period)), self.size)
        return self._period_sizes[period]

    def _count(self, heard: int) -> int:
        """The size of the view, where its voices have `heard` passages."""
        if heard and (self._sessions or self._passing is not None or (self._now is not None and heard <= _COUNTED)):
            return int(self._rows(f"SELECT count(*) FROM {self._among('postings', None)}")[0][0])
        hidden = [] if self._now is None else [f"at > {int(self._now)}"]
        if self._retired:
            hidden.append(f"record = ANY({_array(self._retired)}::int8[])")
        if not heard or not hidden:
            return heard
        voices = "true" if self._voices is None else f"voice = ANY({_array(self._voices)}::int4[])"
        return heard - int(
            self._rows(f"SELECT count(*) FROM postings WHERE {voices} AND ({' OR '.join(hidden)})")[0][0]
        )

    def _rows(self, sql: str) -> list[Any]:
        return self._database.rows_once(sql, *([self._sessions] if "$1" in sql else []))


def _said(column: str, period: Period) -> str:
    return f"{column} >= {int(period.start)} AND {column} < {int(period.end)}"


def _inside(period: Period) -> str:
    """The test of a period, for postings that were found some other way."""
    mentions = f" OR ts_match_vq(terms, '{lexemes.any_term(period.terms)}')" if period.terms else ""
    return f"({_said('at + 0', period)}{mentions})"


def _array(numbers: Iterable[int]) -> str:
    return f"'{{{','.join(map(str, numbers))}}}'"


def _ids(found: Sequence[int]) -> Ids:
    return np.array(found, np.int64)
