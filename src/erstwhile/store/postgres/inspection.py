"""Check a PostgreSQL store's search indexes. The server looks after its own files."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from erstwhile.store.postgres import lexemes
from erstwhile.store.protocol import Posting, Store
from erstwhile.store.shortlist import signs

_CONTENT = {
    "postings": "length, tsvector_to_array(terms)",
    "posting_sample": "length, tsvector_to_array(terms)",
    "sketches": "substring(bit_send(signs) FROM 5)",
}


def index_faults(store: Store, pages: Iterable[Sequence[Posting]]) -> list[str]:
    """How the search indexes differ from the postings that they should hold. Call it inside `reading`."""
    wrong: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    voices: Counter[int] = Counter()
    for page in pages:
        voices.update(posting.voice for posting in page)
        for table, wanted in _wanted(page).items():
            query = f"SELECT id, at, voice, digest, {_CONTENT[table]} FROM {table} WHERE id IN ?"
            held = {row[0]: row[1:] for row in store.rows(query, list(wanted))}
            wrong[table] += sum(held.get(id) != row for id, row in wanted.items())
            sizes[table] += len(wanted)
    for table in _CONTENT:
        wrong[table] = wrong[table] or abs(store.rows(f"SELECT count(*) FROM {table}")[0][0] - sizes[table])
    faults = [f"{table} is wrong for {count:,} passages" for table, count in wrong.items() if count]
    if dict(store.rows("SELECT voice, passages FROM tallies WHERE passages <> 0")) != voices:
        faults.append("the tallies of passages are wrong")
    return faults


def _wanted(page: Sequence[Posting]) -> dict[str, dict[int, tuple[object, ...]]]:
    postings: dict[int, tuple[object, ...]] = {
        one.id: (one.at, one.voice, one.digest, one.length, sorted(lexemes.document(one).split())) for one in page
    }
    return {
        "postings": postings,
        "posting_sample": {one.id: postings[one.id] for one in page if lexemes.sampled(one)},
        "sketches": {
            one.id: (one.at, one.voice, one.digest, signs(np.frombuffer(one.vector, np.int8)))
            for one in page
            if one.vector
        },
    }
