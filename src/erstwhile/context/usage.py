"""Judge, from the turn that followed, what became of each thing that an agent was shown.

Only words that the item added count: those of the prompt would have been in the reply anyway.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.entities import find_entities
from erstwhile.language.terms import words
from erstwhile.store import activity
from erstwhile.store.protocol import Store
from erstwhile.types import DAY

MOST_READ = 20_000
"""Characters of a reply, and of all the tool inputs of one report."""
_LONGEST_TURN = DAY // 4
_SHARE, _RUN = 0.4, 3
_LOOKS_IT_UP = re.compile(r"^\S*erstwhile|\berstwhile (?:recall|show|ask|facts)\b")

Stems = tuple[int, ...]


class Label(StrEnum):
    """What became of an item, from least to most."""

    IGNORED = "ignored"
    CONSULTED = "consulted"
    """The agent looked further into it: a tool call named its id, or searched memory for its words."""
    USED = "used"
    """The reply cited it, or its words came up in the reply or in what the agent did."""


class Observed(NamedTuple):
    """Part of a turn. Its text is never stored."""

    at: int
    session: str
    scope: str
    reply: str
    tools: Sequence[str]
    ended: bool


class _Wording(NamedTuple):
    text: str
    stems: set[Stems]
    runs: set[tuple[Stems, ...]]


def label_turn(store: Store, seen: Observed) -> None:
    """Raise the labels of what the turn was shown. A label never falls, so a turn can be reported in parts."""
    queries = activity.of_open_turn(store, seen.session, seen.scope, seen.at - _LONGEST_TURN)
    if not queries:
        return
    lookups = [tool for tool in seen.tools if _LOOKS_IT_UP.search(tool)]
    acts = [tool.replace("\\n", " ") for tool in seen.tools if tool not in lookups]
    done, sought = _wording("\n".join([strip_injected(seen.reply), *acts])), _wording("\n".join(lookups))
    order: list[str | None] = [None, *Label]
    raised = []
    for item in activity.awaiting(store, queries):
        label = Label.IGNORED if seen.ended else None
        if item.item in seen.reply or _echoes(done, item.text or "", item.question):
            label = Label.USED
        elif any(item.item in tool for tool in seen.tools) or _echoes(sought, item.text or "", item.question):
            label = Label.CONSULTED
        if label and order.index(label) > order.index(item.label):
            raised.append((label.value, item.query, item.place))
    activity.set_labels(store, raised)
    if seen.ended:
        activity.settle(store, queries)


def _wording(text: str) -> _Wording:
    stems = [word.stems + word.verbatim[:1] * word.is_code for word in words(text)]
    return _Wording(text, set(stems), set(zip(*(stems[shift:] for shift in range(_RUN)), strict=False)))


def _echoes(turn: _Wording, text: str, question: str) -> bool:
    """Whether `turn` has a name, code or number of `text`, a run of its words, or a good share of them."""
    if not turn.stems:
        return False
    item, asked = _wording(text), _wording(question).stems
    own = item.stems - asked
    shared = own & turn.stems
    specifics = [entity.text for entity in find_entities(text) if entity.certain]
    specifics += [word.plain for word in words(text) if word.plain[0].isdigit() and len(word.plain) > 1]
    return bool(shared) and (
        not shared.isdisjoint(_wording(" ".join(specifics)).stems)
        or any(len(shared.intersection(run)) > 1 for run in item.runs & turn.runs)
        or len(shared) >= max(_SHARE * len(own), min(len(own), 2))
    )
