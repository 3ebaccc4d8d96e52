"""The contract of both stores: candidate search, against a brute-force model over invented passages."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from erstwhile.store import open_store, passages, records
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS, Period, View
from erstwhile.store.records import Row
from erstwhile.store.scopes import sees
from erstwhile.store.shortlist import LENGTH_OFFSET

SCOPES = ["", "a", "a/x", "a/y", "a0", "b"]
VIEWS = [
    View(),
    View(scope="a/x"),
    View(scope="a", now=60),
    View(scope="nowhere", speakers=("nobody",)),
    View(now=-1),
    View(speakers=("ada",), sources=("tool",)),
    View(kinds=("doc",), sessions=("s1", "s'2")),
]
PERIODS = [None, Period(20, 50), Period(20, 30, (7, 9))]


class Corpus:
    """Writes passages straight into a store, and knows what each search should find."""

    def __init__(self, store):
        self.store, self.rows, self.cards, self.retired = store, {}, {}, set()
        self.random = np.random.default_rng(5)

    def vector(self, near=0):
        return np.clip(near + self.random.normal(0, 20, 384), -127, 127).astype(np.int8)

    def terms(self):
        return [*self.random.zipf(1.4, self.random.integers(1, 12)) % 400, 2**32 - 1]

    def add(self, count, *, scopes=SCOPES, span=100, terms=None, near=0, digest=None, encoded=True):
        pick = lambda options: options[self.random.integers(len(options))]  # noqa: E731
        with self.store.writing():
            rows = [
                Row(
                    *(n, f"id{n}", pick(range(span)), pick(["Ada", "Bo", None]), pick(["s1", "s'2", "s3", None])),
                    *(pick(["tool", "agent"]), pick(["note", "doc"]), pick(scopes), None, None, 0, None, None, "text"),
                )
                for n in records.reserve_numbers(self.store, count)
            ]
            voices = passages.number_voices(self.store, rows)
            cards = [
                Card(
                    *(row.n << PASSAGE_BITS, row.n, row.at, voices[passages.voice_of(row)], None, digest or -row.n),
                    self.vector(near).tobytes() if encoded else None,
                    *(b"", np.array(terms or self.terms(), np.uint32).tobytes(), b"", b"", b"", None),
                )
                for row in rows
            ]
            records.insert(self.store, rows)
            passages.insert(self.store, cards)
        self.rows |= {row.n: row for row in rows}
        self.cards |= {card.id: card for card in cards}
        return cards

    def seen(self, view, period=None):
        def visible(row):
            filters = zip(
                ((row.speaker or "").lower(), row.source, row.kind, row.session),
                (view.speakers, view.sources, view.kinds, view.sessions),
                strict=True,
            )
            return (
                sees(view.scope, row.scope)
                and (view.now is None or row.at <= view.now)
                and row.n not in self.retired
                and all(not wanted or value in wanted for value, wanted in filters)
            )

        found = [card.posting() for card in self.cards.values() if visible(self.rows[card.record])]
        return [p for p in found if not period or period.start <= p.at < period.end or {*period.terms} & {*p.terms}]


def best_matches(postings, terms, weights, limit):
    scores = {
        p.id: (sum(w for t, w in zip(terms, weights, strict=True) if t in p.terms) / (p.length + LENGTH_OFFSET), p.at)
        for p in postings
    }
    return sorted((id for id in scores if scores[id][0]), key=lambda id: (*scores[id], id), reverse=True)[:limit]


def closest(postings, vector, limit):
    scores = [(np.frombuffer(p.vector, np.int8) @ vector.astype(int), p.at, p.id) for p in postings if p.vector]
    return [id for *_, id in sorted(scores, reverse=True)[:limit]]


def check(corpus, view):
    terms, weights, vector = [1, 3, 8, 2**32 - 1, 999], [1, 2, 4, 0.5, 9], corpus.vector()
    with corpus.store.reading():
        search, seen = corpus.store.search(view), corpus.seen(view)
        holders = [sorted((p.id for p in seen if term in p.terms), reverse=True) for term in terms]
        assert search.size == len(seen)
        assert [ids.tolist() for ids in search.rare(terms, 6)] == [ids if len(ids) <= 6 else [] for ids in holders]
        assert search.frequencies(terms) == list(map(len, holders))
        assert [ids.tolist() for ids in search.holding(terms, 5)] == [ids[:5] for ids in holders]
        for period in PERIODS:
            inside = corpus.seen(view, period)
            newest = sorted(inside, key=lambda p: (p.at, p.id), reverse=True)
            assert search.matching(terms, weights, 9, period).tolist() == best_matches(inside, terms, weights, 9)
            assert search.nearest(vector, 60, period).tolist() == closest(inside, vector, 60)
            assert search.latest(9, period).tolist() == [p.id for p in newest[:9]]
        assert search.frequencies([]) == search.holding([], 5) == search.matching([], [], 5).tolist() == []


def test_every_view_finds_exactly_what_it_may_see_as_the_store_changes(store, location):
    corpus = Corpus(store)
    check(corpus, View())
    cards, bare = corpus.add(140), corpus.add(30, encoded=False)
    for card in cards[:6]:
        records.set_retired(store, card.record, True, at=-5)
        corpus.retired.add(card.record)
    for view in VIEWS:
        check(corpus, view)

    other = open_store(location)
    encoded = [card._replace(vector=corpus.vector().tobytes()) for card in bare]
    with other.writing():
        passages.set_vectors(other, encoded)
        records.set_retired(other, corpus.retired.pop(), False, at=-4)
    corpus.cards |= {card.id: card for card in encoded}
    check(corpus, View())
    with other.writing():
        passages.delete(other, [corpus.cards.pop(card.id).record for card in cards[50:90]])
    corpus.add(10)
    for view in VIEWS:
        check(corpus, view)

    with other.writing():
        passages.delete(other, sorted({card.record for card in passages.after_id(other, 0, 10**9)}))
    other.close()
    corpus.cards.clear()
    corpus.add(5)
    check(corpus, View())


def test_passages_put_back_between_others_are_found(store):
    corpus = Corpus(store)
    removed = corpus.add(12)[3:6]
    with store.writing():
        passages.delete(store, [corpus.cards.pop(card.id).record for card in removed])
    check(corpus, View())
    with store.writing():
        passages.insert(store, removed)
    corpus.cards |= {card.id: card for card in removed}
    check(corpus, View())


def test_an_old_snapshot_does_not_see_what_another_thread_has_since_written_and_searched(store):
    corpus = Corpus(store)
    corpus.add(12)
    before = dict(corpus.cards)
    with store.reading(), ThreadPoolExecutor(1) as pool:
        assert records.count(store) == 12
        pool.submit(lambda: (corpus.add(12), check(corpus, View()))).result()
        corpus.cards = before
        check(corpus, View())


def test_a_retirement_counts_from_its_own_time(store):
    (card,) = Corpus(store).add(1, span=1)
    records.set_retired(store, card.record, True, at=10)
    records.set_retired(store, card.record, False, at=20)
    with store.reading():
        assert [store.search(View(now=now)).size for now in (5, 15, 25, 15, None)] == [1, 0, 1, 0, 1]


def test_a_write_sees_its_own_passages_and_a_rollback_leaves_none(store):
    corpus = Corpus(store)
    corpus.add(20)
    check(corpus, View())
    kept = dict(corpus.cards)
    with pytest.raises(KeyError), store.writing():
        corpus.add(20)
        check(corpus, View())
        raise KeyError
    corpus.cards = kept
    corpus.add(7)
    check(corpus, View())


def test_repeats_of_one_text_do_not_crowd_out_the_rest(store):
    corpus = Corpus(store)
    centre = corpus.vector()
    others = {card.id for card in corpus.add(7, span=1, terms=[1, 2, 3])}
    repeats = corpus.add(400, terms=[1], near=centre * 2.0, digest=77)
    newest = [card.id for card in sorted(repeats, key=lambda card: (card.at, card.id), reverse=True)[:3]]
    with store.reading():
        search = store.search(View())
        for found in (search.matching([1], [1.0], 10), search.latest(10)):
            assert found[:3].tolist() == newest and set(found[3:].tolist()) == others
        assert set(search.nearest(centre, 10)[3:].tolist()) == others


def test_a_large_store_is_searched_well_and_a_small_scope_in_it_fully(store, location, monkeypatch):
    if location.startswith("postgres"):  # take the paths of a table ten times the size
        from erstwhile.store.postgres import search as module

        for name in ("_COUNTED", "_SCORED", "_GRAPH_COST"):
            monkeypatch.setattr(module, name, getattr(module, name) // 10)
    monkeypatch.setattr("erstwhile.store.sqlite.search._ROWS_PER_THREAD", 500)
    corpus = Corpus(store)
    centre = corpus.vector()
    corpus.add(2_400, scopes=["large"])
    corpus.add(40, scopes=["large"], near=centre)
    corpus.add(25, scopes=["small"], near=-centre)
    check(corpus, View(scope="small"))
    terms, weights = [1, 2, 3, 4, 30, 2**32 - 1], [0.3, 0.8, 1.2, 1.5, 4, 0.01]
    for view in (View(), View(scope="large", now=90)):
        with store.reading():
            search, seen = store.search(view), corpus.seen(view)
            assert search.size == len(seen)
            for term, count in zip(terms, search.frequencies(terms), strict=True):
                exact = sum(term in p.terms for p in seen)
                assert count == (exact if exact < 200 else pytest.approx(exact, rel=0.4))
            for period in (None, Period(0, 90, (7,)), Period(3, 5)):
                inside = corpus.seen(view, period)
                matched = search.matching(terms, weights, 20, period).tolist()
                assert len(set(matched) & set(best_matches(inside, terms, weights, 20))) >= 18
                assert set(matched) <= {p.id for p in inside}
                nearest = search.nearest(centre, 20, period).tolist()
                assert len(set(nearest) & set(closest(inside, centre, 20))) >= 18
            assert len(search.matching(terms[-1:], [1.0], 20)) == 20
    with store.reading():
        assert len(store.search(replace(view, scope="small", now=None)).nearest(centre, 100)) == 25
