"""Find what no term can: a record by its id, and small words or signs as they were typed."""

import re
from dataclasses import replace
from itertools import islice

from erstwhile.language.questions import is_question
from erstwhile.language.terms import terms
from erstwhile.recall.presenting import plain_hit
from erstwhile.recall.results import Hit, Verdict
from erstwhile.recall.scene import Scene
from erstwhile.recall.verdict import Judgement
from erstwhile.store import passages, records
from erstwhile.store.protocol import PASSAGE_BITS
from erstwhile.store.records import Row
from erstwhile.types import State

_ID = re.compile(r"(?<![^\W_])[a-z2-7]{16}(?![^\W_])")
_LONGEST, _SCANNED, _MOST_IDS = 100, 300, 50
_FEW = 3
_SHOWN = 200
"""Characters on each side of a match."""


def exact_hits(scene: Scene) -> list[Hit]:
    """The records whose ids a question gives, or the latest that hold one which has no term and asks nothing."""
    query, store = scene.query, scene.engine.store
    text = query.question.strip()
    if "keyword" in scene.off or query.paths is not None or query.between or query.as_of is not None:
        return []
    found: list[tuple[Row, tuple[int, int] | None]] = []
    if ids := list(dict.fromkeys(_ID.findall(text)))[:_MOST_IDS]:
        named = records.by_ids(store, ids)
        found = [(named[id], None) for id in ids if id in named]
    elif len(text) <= _LONGEST and not terms(text) and not (text.endswith("?") and re.search(r"\w", text)):
        spelt = r"\s+".join(re.sub("['’]", "['’]", re.escape(part)) for part in text.split())
        pattern = re.compile(r"(?<!\w)" * text[0].isalnum() + spelt + r"(?!\w)" * text[-1].isalnum(), re.I)
        selected = query.view.where.narrowed(records.selection(query.view.scope, until=query.view.now))
        for row in records.holding(store, selected, re.split(r"[\s'’]+", text.lower()), _SCANNED):
            if match := pattern.search(row.text):
                found.append((row, (max(match.start() - _SHOWN, 0), min(match.end() + _SHOWN, len(row.text)))))
    hits = (plain_hit(scene, row, 0, 1, ("keyword",), span) for row, span in found if _is_in_view(scene, row))
    barred = (State.RETIRED,) if query.history else (State.RETIRED, State.SUPERSEDED)
    return list(islice((hit for hit in hits if hit.state not in barred), max(query.k, _FEW + 1)))


def _is_in_view(scene: Scene, row: Row) -> bool:
    view = scene.query.view
    in_session = not view.sessions or row.session in view.sessions
    allowed = in_session and passages.voice_of(row).passes(view) and row.n not in scene.query.unseen
    return allowed and view.where.passes(row) and bool(scene.cards([row.n << PASSAGE_BITS]))


def judged(question: str, exact: list[Hit], ranked: Judgement) -> Judgement:
    """Exact hits answer where nothing else is asked and they are few. Otherwise they are at least something."""
    rest = _ID.sub("", question)
    alone = not terms(rest) and (
        rest != question or (len(exact) <= _FEW and not (is_question(question) and " " in question.strip()))
    )
    if alone:
        return Judgement(Verdict.FOUND, 1.0, None)
    return Judgement(Verdict.WEAK, max(ranked.strength, 0.5), None) if ranked.verdict == Verdict.NOTHING else ranked


def ahead_of(exact: list[Hit], ranked: list[Hit], most: int) -> list[Hit]:
    """The exact hits, and then the others."""
    ids, best = {hit.id for hit in exact}, max((hit.score for hit in ranked), default=1)
    hits = [*(replace(hit, score=best) for hit in exact), *(hit for hit in ranked if hit.id not in ids)]
    return [replace(hit, rank=rank) for rank, hit in enumerate(hits[:most], 1)]
