"""Run one query."""

import numpy as np

from erstwhile.errors import ModelError
from erstwhile.index import cards, standing
from erstwhile.index.engine import Engine
from erstwhile.index.vectors import quantised
from erstwhile.language.terms import terms
from erstwhile.recall.query import Query
from erstwhile.recall.results import Hit, Lag, Reading, Recall, Verdict
from erstwhile.store import passages, records
from erstwhile.types import State


def recall(engine: Engine, query: Query) -> Recall:
    """Answer a query from one snapshot of the store."""
    store = engine.store
    try:
        vector, notices = quantised(engine.encoder().encode([query.question])[0].vector), []
    except ModelError as error:
        vector, notices = None, [f"searched by keyword only: {error}"]
    with store.reading():
        search = store.search(query.view)
        wanted = list(set(terms(query.question)))
        weights = [float(np.log(1 + search.size / (n + 0.5))) for n in search.frequencies(wanted)]
        proposed = {"keyword": search.matching(wanted, weights, query.k + 30).tolist()}
        proposed["semantic"] = [] if vector is None else search.nearest(vector, query.k + 30).tolist()
        scored = []
        for card in passages.by_ids(store, list({*proposed["keyword"], *proposed["semantic"]})):
            held = set(memoryview(card.terms).cast("I"))
            score = sum(w for t, w in zip(wanted, weights, strict=True) if t in held) / max(sum(weights), 1e-9)
            if vector is not None and card.vector:
                score += float(np.frombuffer(card.vector, np.int8) @ vector.astype(np.float32)) / 301_056
            scored.append((score, card))
        best = {card.record: (score, card) for score, card in sorted(scored)}
        standings = standing.standings(engine, list(best), query.view.now)
        old = {n for n, found in standings.items() if found.state == State.SUPERSEDED}
        order = sorted((n for n in best if query.history or n not in old), key=lambda n: (n in old, -best[n][0]))
        rows = records.by_numbers(store, order[: query.k])
        hits = []
        for rank, n in enumerate(order[: query.k], 1):
            score, card = best[n]
            span = cards.span(card)
            paths = tuple(name for name, ids in proposed.items() if card.id in ids)
            fields = rows[n].fields() | standing.labels(engine, standings.get(n), cards.since(card))
            hits.append(
                Hit(**fields, rank=rank, score=score, paths=paths, passage=rows[n].text[slice(*span)], span=span)
            )
        strength = min(max(hits[0].score / 1.5, 0), 1) if hits else 0.0
        verdict = Verdict.FOUND if strength > 0.6 else Verdict.WEAK if strength > 0.2 else Verdict.NOTHING
        return Recall(verdict, strength, hits, Reading(), Lag(passages.count_unencoded(store)), None, tuple(notices))
