"""Choose the notes and chats that bear on a prompt: read the best of recall's candidates once, and weigh them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from erstwhile.context.offers import InView
from erstwhile.errors import ModelError
from erstwhile.index import cards
from erstwhile.language.prompts import Gist, restates
from erstwhile.language.terms import TOKEN
from erstwhile.language.traits import TRAITS, count_traits
from erstwhile.recall import reading, reranking
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.comparing import compare, settle
from erstwhile.recall.inquiry import inquire
from erstwhile.recall.proposing import propose
from erstwhile.recall.ranking import sigmoid
from erstwhile.recall.scene import Floats, Scene
from erstwhile.recall.weights import Weights
from erstwhile.store import records
from erstwhile.types import State
from erstwhile.versions.history import successors
from erstwhile.versions.pairs import POSSIBLE

MOST_CHOSEN = 5
BUDGET = reading.Budget(first=300, more=0, sequels=70, pairs=160)
"""For a whole prompt. Its parts share it."""
_DEPTHS = (10, 150)
"""The second is for a long session, whose own turns can fill the first."""
_ENOUGH_UNSEEN = 12
_UNRELATED = 0.2
"""A cosine."""
_SAME_WORDS = 0.5
"""The share of a prompt's words that a record must have to be worth checking for a copy of it, unless it asks."""
_COMPARED = 3_000
"""Characters of a record within which copies and earlier askings are looked for."""
UNREAD = "memories were chosen without being read"


def studied(scene: Scene, weights: Weights, gist: Gist, in_view: InView, notices: list[str]) -> list[Candidates]:
    """The candidates for each part of a prompt, read and compared if there is a reader."""
    parts = [found for text in gist.parts if (found := _unseen(scene, weights, text, in_view))]
    budget = reading.Budget(*(-(-amount // max(len(parts), 1)) for amount in BUDGET))
    try:
        return [compare(reading.read(part, budget, rules=True), budget) for part in parts]
    except ModelError as error:
        notices.append(f"{UNREAD}: {error}")
        return parts


def _unseen(scene: Scene, weights: Weights, text: str, in_view: InView) -> Candidates | None:
    """The candidates without copies, earlier askings of the same, and what the agent can see already."""
    for depth in _DEPTHS:
        scene = replace(scene, query=replace(scene.query, k=depth))
        if (found := propose(scene, inquire(scene, weights, text))) is None:
            return None
        rows = records.openings(scene.engine.store, found.order, _COMPARED)
        unseen = [number for number in found.order if not in_view(rows[number])]
        if len(unseen) >= min(_ENOUGH_UNSEEN, len(found.order)):
            break
    assert found
    passages = {n: cards.passage(found.pool.cards[found.pool.row_of[n]], rows[n].text) for n in unseen}
    ended_last = sorted(unseen, key=lambda number: found.versions.of(number).state == State.SUPERSEDED)
    distinct = set({passages[number] or number: number for number in reversed(ended_last)}.values())
    coverage, asks = found.findings.proposals.match.coverage, found.pool.trait("question") > 0
    close = set(found.pool.records[coverage > np.where(asks, 0, _SAME_WORDS)].tolist())
    order = [n for n in unseen if n in distinct and not (n in close and passages[n] and restates(passages[n], text))]
    astray = found.about_another(order[: reranking.RESCORED]) if order else set()
    order = [number for number in order if number not in astray]
    return replace(found, order=order, wanted=None) if order else None


def inputs(found: Candidates, gist: Gist) -> tuple[list[int], Floats]:
    """Recall's signals for the records that may be shown, with the kind of statement and of prompt."""
    numbers, signals = reranking.inputs(found)
    if found.answers:
        signals = signals[[number in found.answers for number in numbers]]
        numbers = [number for number in numbers if number in found.answers]
    rows, prompt = found.rows(numbers), count_traits(TOKEN.findall(found.inquiry.asked.text), 0)
    says = [np.minimum(found.pool.trait(name)[rows], 2) for name in ("rule", "social", "names", "number", "maybe")]
    asks = [gist.leans, min(prompt[TRAITS.index("social")], 1), len(gist.parts) > 1]
    return numbers, np.column_stack([signals, *says, np.tile(asks, (len(rows), 1))]).astype(np.float32)


def decide(weights: Weights, gist: Gist, parts: Sequence[Candidates]) -> list[tuple[list[int], Candidates, float]]:
    """The groups of records to show, each with the part that found it and its chance. No record comes twice."""
    passing = []
    for part in (settle(part, weights) for part in parts):
        passing += _passing(weights, gist, part)
        if part.answers and part.illegible:
            unread = _passing(weights, gist, replace(part, answers={}))
            passing += [(chance, number, part) for chance, number, _ in unread if number in part.illegible]
    groups, shown = [], set[int]()
    for chance, number, part in sorted(passing, key=lambda one: -one[0]):
        if len(shown) < MOST_CHOSEN and (group := [n for n in shown_for(part, number) if n not in shown]):
            groups.append((group, part, round(chance, 4)))
            shown.update(group)
    return groups


def _passing(weights: Weights, gist: Gist, part: Candidates) -> list[tuple[float, int, Candidates]]:
    name = "inject" if part.answers else "inject_unread"
    numbers, signals = inputs(part, gist)
    chances = sigmoid(weights.network(name)(signals)).tolist()
    chances = [0.0 if _only_follows(part, n) else chance for n, chance in zip(numbers, chances, strict=True)]
    first, further = weights[f"{name}_thresholds"].tolist()
    bar = min(further, max(chances)) if max(chances) >= first else np.inf
    return [(chance, n, part) for n, chance in zip(numbers, chances, strict=True) if chance >= bar]


def _only_follows(found: Candidates, number: int) -> bool:
    """The reader sees a turn with the one before it, and may give a turn on a new subject that one's credit."""
    before, pool, match = found.previous.get(number, 0), found.pool, found.findings.proposals.match
    if found.chance(before) <= found.chance(number) or reranking.may_replace(found, before, number):
        return False
    row = pool.row_of[number]
    same_speaker = pool.voices[row] == pool.voices[pool.row_of[before]]
    return bool(same_speaker and not match.coverage[row] and match.cosine[row] < _UNRELATED)


def shown_for(found: Candidates, number: int) -> list[int]:
    """What is shown for a record: itself or what replaced it, with every rival that may hold and what each leans on."""
    versions, unseen = found.versions, set(found.order)
    holding = {n for n in successors(number, versions) if versions.of(n).state != State.SUPERSEDED}
    holding |= {later for n in holding for later in reranking.doubts(found, n)}
    holding |= {old for (old, new), chance in found.changes.items() if new in holding and chance >= POSSIBLE}
    holding |= {other for n in holding for other in (*versions.of(n).disputes, *versions.of(n).replaces)}
    holding = {n for n in holding & unseen if versions.of(n).state != State.SUPERSEDED}
    latest_first = sorted(holding, key=lambda n: (versions.since[n], n), reverse=True)
    turns = dict.fromkeys(turn for n in latest_first for turn in _exchange(found, n))
    return [turn for turn in turns if found.findings.table.eligible[found.pool.row_of[turn]]]


def _exchange(found: Candidates, number: int) -> Iterator[int]:
    """A question comes before its brief reply, and a correction before what it corrects."""
    needed = reranking.leaned_on(found, number)
    corrected = needed is not None and reranking.may_replace(found, needed, number)
    if needed and not corrected:
        yield needed
    yield number
    if needed and corrected:
        yield needed
    if found.pool.trait("asks")[found.pool.row_of[number]]:
        replies = (turn for turn, before in found.previous.items() if before == number)
        yield from (turn for turn in replies if found.versions.of(turn).state != State.SUPERSEDED)
