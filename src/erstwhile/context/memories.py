"""The memories that a prompt is shown: rules that govern it, earlier work on it, and other records."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from erstwhile.context import earlier_work, governing, selection
from erstwhile.context.blocks import Turn
from erstwhile.context.offers import Offers, gather
from erstwhile.episodes import exchanges
from erstwhile.errors import ModelError
from erstwhile.index import cards
from erstwhile.language import prompts
from erstwhile.language.prompts import Gist
from erstwhile.language.questions import may_want_recap
from erstwhile.recall import recap
from erstwhile.recall.inquiry import inquire
from erstwhile.recall.presenting import make_hits, plain_hit
from erstwhile.recall.query import Query
from erstwhile.recall.results import Hit
from erstwhile.recall.scene import Scene, open_scene
from erstwhile.recall.weights import SHIPPED, Weights, load
from erstwhile.store import episodes, records, rules
from erstwhile.store.passages import Voice
from erstwhile.store.protocol import View
from erstwhile.store.records import Row
from erstwhile.types import DAY, Kind, Source

_SHORT_HISTORY = 150
"""In passages."""
_SURE = 0.8
"""The reader's chance from which a turn of such a history is shown for what it says alone."""
_OWN_TURNS = 60
"""Of the present conversation, the last turns that the prompt is read with."""
_RECAPPED = 3
_JUST = DAY // 24


class Chosen(NamedTuple):
    """Records that are shown together, under a heading."""

    heading: str
    hits: list[Hit]


def present(scene: Scene, prompt: str, turn: Turn) -> tuple[Turn, list[Row]]:
    """The turn with its conversation, and the last turns before the prompt that the agent has in view, in order.

    Where the turn names no session, a prompt that has just been stored shows which conversation it is in.
    """
    store, view, opening = scene.engine.store, scene.query.view, prompt.strip()[: exchanges.OPENING]

    def is_prompt(row: Row) -> bool:
        return row.source == Source.OPERATOR and row.text.strip()[: len(opening)] == opening != ""

    if (session := turn.session) is None:
        said = episodes.requests(store, view.scope, scene.moment - _JUST, 3, 2 * exchanges.OPENING, scene.moment)
        session = next((row.session for row in said if is_prompt(row)), None)
    selected = records.selection(view.scope, until=view.now, session=session)
    last = episodes.last_turns(store, selected, _OWN_TURNS, 2 * exchanges.OPENING) if session else []
    here = turn._replace(session=session)
    return here, [*filter(here.in_view, reversed(last[bool(last) and is_prompt(last[0]) :]))]


def choose(turn: Turn, prompt: str, gist: Gist, notices: list[str]) -> list[Chosen]:
    """The rules that govern a prompt, the earlier work that bears on it, and other records. A `score` is a chance.

    The weights are the shipped ones, since a store's own were fitted to questions.
    """
    engine, view, weights = turn.engine, View(turn.scope, turn.now, where=turn.where), load(SHIPPED)
    if not (
        gist.parts
        or may_want_recap(prompt)
        or (prompts.has_subject(prompt) and rules.checksum(engine.store, turn.scope)[0])
    ):
        return []
    with open_scene(engine, Query(gist.text, view, history=False, prompt=True), notices) as scene:
        here, own = present(scene, prompt, turn)
        if told := _of_recap(scene, weights, prompt, here):
            return told
        offers = gather(scene, prompt, own, here.in_view)
        work = _of_work(scene, weights, offers, notices)
        others = _of_others(scene, weights, gist, here, offers.scopes, notices)
        shown = {hit.id for group in (*work, *others) for hit in group.hits}
        return [*_of_rules(scene, prompt, here, shown), *work, *others]


def _of_recap(scene: Scene, weights: Weights, prompt: str, here: Turn) -> list[Chosen]:
    """For "Where did we leave off?" and "What did we do on Tuesday?"."""
    if len(prompt) > prompts.PART_LENGTH or not may_want_recap(prompt):
        return []
    inquiry = inquire(scene, weights, prompt)
    found = [one for one in recap.asked_for(scene, inquiry) if not here.in_view(one.turns[-1])]
    groups = (recap.hits(scene, inquiry, [one])[::-1] for one in found[:_RECAPPED])
    return [Chosen("Earlier conversations", hits) for hits in groups if hits]


def _of_rules(scene: Scene, prompt: str, here: Turn, shown: set[str]) -> Iterator[Chosen]:
    if "operator_words" in scene.off:
        return
    subject = prompts.subject(prompt) or prompt[: prompts.PART_LENGTH]
    with suppress(ModelError):  # the other choices say why
        for rule, chance in governing.touched(scene, subject):
            row = records.by_ids(scene.engine.store, [rule.id]).get(rule.id)
            if row and rule.id not in shown and not here.in_view(row):
                start = max(row.text.find(rule.passage[:40]), 0)
                hit = plain_hit(
                    scene, row, 0, chance, ("semantic",), (start, min(start + len(rule.passage), len(row.text)))
                )
                yield Chosen("The operator's rules on this", [hit])


def _of_work(scene: Scene, weights: Weights, offers: Offers, notices: list[str]) -> list[Chosen]:
    try:
        offers = earlier_work.read(scene, offers, weights)
    except ModelError as error:
        notices.append(f"{selection.UNREAD}: {error}")
    groups = []
    for group in earlier_work.choose(offers, weights):
        rows, hits = records.by_numbers(scene.engine.store, [offer.turn.n for offer, _ in group]), []
        for (exchange, turn, card), chance in group:
            span = None if turn is exchange.request else cards.span(card)  # a request opens with what it is about
            hits.append(plain_hit(scene, rows[turn.n], 0, chance, ("keyword", "semantic"), span))
        groups.append(Chosen("Earlier work on this", hits))
    return groups


def _of_others(
    scene: Scene, weights: Weights, gist: Gist, here: Turn, worked: frozenset[str], notices: list[str]
) -> list[Chosen]:
    """Notes, documents and ordinary chats. While a history of work is short, what was said in it counts as a chat."""
    short = scene.search.size < _SHORT_HISTORY

    def is_taken(said: Row | Voice) -> bool:
        return said.kind == Kind.MESSAGE and said.scope in worked and (said.source == Source.TOOL or not short)

    left = {voice.kind for voice in scene.voices.values() if not is_taken(voice)}
    if not left:
        return []
    if worked and Kind.MESSAGE not in left:
        view = replace(scene.query.view, kinds=tuple(left))
        scene = replace(scene, query=replace(scene.query, view=view), search=scene.engine.store.search(view))
    parts = selection.studied(scene, weights, gist, lambda row: here.in_view(row) or is_taken(row), notices)
    chosen = selection.decide(weights, gist, parts)
    hits = iter(make_hits(scene, weights, [(number, part) for group, part, _ in chosen for number in group]))
    heading = "May bear on this prompt"
    groups = [Chosen(heading, [replace(next(hits), score=chance) for _ in group]) for group, _, chance in chosen]
    return [group for group in groups if any(_is_sure(hit) or not _is_work(hit, worked) for hit in group.hits)]


def _is_work(hit: Hit, worked: frozenset[str]) -> bool:
    return hit.kind == Kind.MESSAGE and (hit.scope or "") in worked


def _is_sure(hit: Hit) -> bool:
    return hit.answers is None or hit.answers >= _SURE
