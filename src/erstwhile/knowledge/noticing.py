"""Judge the queued pairs, likeliest first, and link those in which the later replaces the earlier."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from erstwhile.errors import ModelError
from erstwhile.index import cards, stated
from erstwhile.index.engine import Engine
from erstwhile.knowledge import forest
from erstwhile.knowledge.pairs import took_effect
from erstwhile.knowledge.partners import Pair
from erstwhile.store import ledger, links, passages, records
from erstwhile.store.ledger import Suspect, Verdict
from erstwhile.store.links import Link
from erstwhile.types import Progress

QUALIFYING = 0.15
"""The least promise with which a pair is worth the NLI model's time."""
_AT_ONCE = 128


@dataclass
class Judged:
    """What one round did. `linked` counts new links by kind."""

    probed: int = 0
    linked: Counter[str] = field(default_factory=Counter)
    notice: str | None = None


class _Case(NamedTuple):
    suspect: Suspect
    texts: tuple[str, str]
    link: Link


def screened(pairs: Sequence[Pair]) -> list[Suspect]:
    """The pairs that qualify on their cheap signals, likeliest first."""
    if not pairs:
        return []
    table = np.array([pair.signals for pair in pairs], np.float32)
    suspects = [
        Suspect(later.row.n, earlier.row.n, later.card.id, earlier.card.id, promise, signals.tobytes())
        for (earlier, later, _), signals, promise in zip(
            pairs, table, forest.shipped("screen").score(table).tolist(), strict=True
        )
        if promise >= QUALIFYING
    ]
    return sorted(suspects, key=lambda suspect: -suspect.promise)


def judge(engine: Engine, budget: int, progress: Progress | None) -> Judged:
    """Settle up to `budget` waiting pairs. Without the NLI model only the plainest are, and the rest wait for it."""
    judged = Judged()
    cases = _cases(engine, ledger.likeliest(engine.store, budget))
    try:
        scores = _scores(engine, cases, progress)
        threshold = forest.shipped("judge").threshold
    except ModelError as error:
        judged.notice = f"only the plainest replacements were linked, and the other pairs wait: {error}"
        threshold = forest.shipped("screen").threshold
        cases = [case for case in cases if case.suspect.promise >= threshold]
        scores = [case.suspect.promise for case in cases]
    # In order of effect, so that a record is linked to its next version and not to all that followed.
    ordered = sorted(zip(cases, scores, strict=True), key=lambda one: (one[0].link.effective, one[0].link.later))
    for start in range(0, len(ordered), _AT_ONCE):
        batch = ordered[start : start + _AT_ONCE]
        with engine.store.writing():
            accepted = (case.link._replace(confidence=round(score, 3)) for case, score in batch if score >= threshold)
            judged.linked += save(engine, accepted)
            ledger.dequeue(engine.store, [case.suspect for case, _ in batch])
    judged.probed = len(ordered)
    return judged


def save(engine: Engine, noticed: Iterable[Link]) -> Counter[str]:
    """Inside a write, add those noticed links that are new, needed and make no cycle. Count them by kind."""
    store = engine.store
    added: Counter[str] = Counter()
    for link in noticed:
        if len(records.ids_of(store, link[:2])) < 2 or links.get(store, *link[:3]):
            continue
        if link.kind != links.CAUSED_BY and _already_replaced(engine, link):
            continue
        walk = links.SUPERSEDES if link.kind == links.DISPUTES else link.kind
        if not stated.makes_cycle(engine, link.later, link.earlier, walk):
            links.add(store, [link])
            added[link.kind] += 1
    return added


def _already_replaced(engine: Engine, link: Link) -> bool:
    return any(
        other.kind == links.SUPERSEDES and other.earlier == link.earlier and other.effective <= link.effective
        for other in links.touching(engine.store, [link.earlier])
    )


def _cases(engine: Engine, suspects: Sequence[Suspect]) -> list[_Case]:
    """Each pair with its texts and the link that it would make. One that can no longer be judged leaves the queue."""
    store = engine.store
    with store.reading():
        rows = records.by_numbers(store, [end for suspect in suspects for end in suspect[:2]])
        found = {card.id: card for card in passages.by_ids(store, [id for one in suspects for id in one[2:4]])}
    width = 4 * len(forest.shipped("screen").signals)
    cases, void = [], []
    for suspect in suspects:
        if len(suspect.signals) != width or not all(id in found for id in suspect[2:4]):
            void.append(suspect)
            continue
        later, earlier, card = rows[suspect.later], rows[suspect.earlier], found[suspect.later_passage]
        text = cards.passage(card, later.text)
        link = stated.link_to(later, (links.SUPERSEDES, earlier), took_effect(card, text), links.NOTICED)
        cases.append(_Case(suspect, (earlier.text.strip(), text), link))
    if void:
        with store.writing():
            ledger.dequeue(store, void)
    return cases


def _scores(engine: Engine, cases: Sequence[_Case], progress: Progress | None) -> list[float]:
    scores: list[float] = []
    for start in range(0, len(cases), _AT_ONCE):
        batch = cases[start : start + _AT_ONCE]
        cheap = np.array([np.frombuffer(case.suspect.signals, np.float32) for case in batch])
        read = np.array([verdict[3:] for verdict in _verdicts(engine, batch)], np.float32)
        promises = np.array([case.suspect.promise for case in batch])
        scores += forest.shipped("judge").score(np.hstack([cheap, read]), promises).tolist()
        if progress:
            progress(len(scores), len(cases))
    return scores


def _verdicts(engine: Engine, cases: Sequence[_Case]) -> list[Verdict]:
    """The NLI model's verdict on each case, from the ledger if it has ever read the same two texts."""
    digests = [records.key_of("\0".join(case.texts)) for case in cases]
    known = ledger.verdicts(engine.store, digests)
    if unread := {digest: case for digest, case in zip(digests, cases, strict=True) if digest not in known}:
        outputs = engine.models.nli().judge([case.texts for case in unread.values()]).tolist()
        for (digest, case), (contradiction, entailment, _) in zip(unread.items(), outputs, strict=True):
            known[digest] = Verdict(digest, *case.suspect[:2], contradiction, entailment)
        ledger.save_verdicts(engine.store, [known[digest] for digest in unread])
    return [known[digest] for digest in digests]
