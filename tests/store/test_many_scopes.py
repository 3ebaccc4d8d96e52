"""Search among so many scopes that SQLite's keyword index has several shelves, while passages are erased."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from store.test_search import Corpus, check

from erstwhile.store import inspection, open_store, passages, records, state
from erstwhile.store.protocol import View
from erstwhile.store.sqlite import resident
from erstwhile.store.sqlite import store as sqlite_store

SCOPES = ["", "users", *(f"users/{n}" for n in range(150))]
VIEWS = [View(), View(scope="users/7"), View(scope="users/90", sessions=("s1", "s3")), View(sources=("tool",), now=60)]


def erase(corpus, store, cards):
    with store.writing():
        passages.delete(store, [corpus.cards.pop(card.id).record for card in cards], in_place=True)


def check_words(corpus, view):
    """Among this many passages the search by vector is not exact."""
    terms, seen = [1, 3, 8, 40, 2**32 - 1], corpus.seen(view)
    holders = [sorted((p.id for p in seen if term in p.terms), reverse=True) for term in terms]
    with corpus.store.reading():
        search = corpus.store.search(view)
        assert search.size == len(seen)
        assert [ids.tolist() for ids in search.rare(terms, 6)] == [ids if len(ids) <= 6 else [] for ids in holders]
        assert [ids.tolist() for ids in search.holding(terms, 10**4)] == holders
        assert set(search.nearest(corpus.vector(), 10**4)) == set(search.latest(10**4)) == {p.id for p in seen}


@pytest.mark.parametrize("unshelved", [0, 600])
def test_every_view_follows_writes_and_erasures_on_every_shelf(db, unshelved, monkeypatch):
    monkeypatch.setattr(sqlite_store, "_MOST_ERASED", 100)
    with closing(open_store(db)) as store, closing(open_store(db)) as other:
        store.run("UPDATE counters SET value = ? WHERE name = 'unshelved_voices'", unshelved)
        corpus = Corpus(store)
        corpus.add(1_500, scopes=SCOPES)
        for step in range(6):
            newest = corpus.add((3, 600)[step % 2], scopes=SCOPES)
            erase(corpus, other, [newest[-1], *list(corpus.cards.values())[step:-3:60]])
            records.set_retired(other, newest[0].record, True, at=-1)
            corpus.retired.add(newest[0].record)
            for view in [*VIEWS, View(scope=corpus.rows[newest[0].record].scope)]:
                check_words(corpus, view)
        assert len(store.shelves.of(passages.voices(store, "", None))) > 3
        assert state.counters(store)["generation"] > 0
        assert inspection.index_faults(other) == []


def test_after_an_erasure_a_process_loads_only_what_is_new(db, monkeypatch):
    loaded, real = [], resident.Snapshot.with_sketches
    monkeypatch.setattr(
        resident.Snapshot, "with_sketches", lambda self, new: loaded.append(len(new)) or real(self, new)
    )
    with closing(open_store(db)) as store, closing(open_store(db)) as other:
        corpus = Corpus(store)
        cards = corpus.add(100)
        check(corpus, View())
        erase(corpus, other, cards[40:50])
        corpus.add(2)
        with store.writing():  # as when the log is written
            check(corpus, View())
        check(corpus, View())
    assert loaded == [100, 2]


def test_an_old_snapshot_still_sees_what_another_thread_has_since_erased(store):
    corpus = Corpus(store)
    cards = corpus.add(12)
    check(corpus, View())
    before = dict(corpus.cards)
    with store.reading(), ThreadPoolExecutor(1) as pool:
        assert records.count(store) == 12
        pool.submit(lambda: (erase(corpus, store, cards[8:]), check(corpus, View()))).result()
        corpus.cards = before
        check(corpus, View())


def test_an_erasure_that_is_rolled_back_hides_nothing(store):
    corpus = Corpus(store)
    cards = corpus.add(12)
    check(corpus, View())
    before = dict(corpus.cards)
    with pytest.raises(KeyError), store.writing():
        erase(corpus, store, cards[:5])
        check(corpus, View())
        raise KeyError
    corpus.cards = before
    corpus.add(1)
    check(corpus, View())
