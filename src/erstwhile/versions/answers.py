"""Have the reader say how surely each of some passages answers a question, and in which words."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from erstwhile.index import cards
from erstwhile.index.engine import Engine
from erstwhile.language.excerpts import Span, excerpt
from erstwhile.models.english import is_english
from erstwhile.models.reader_input import TURN_WORDS, Input
from erstwhile.store import records
from erstwhile.store.passages import Card
from erstwhile.versions.pairs import reader_for
from erstwhile.versions.statements import Statement, dated, speaker_of, surroundings


class Answer(NamedTuple):
    """The chance that a statement answers a question, at whatever time, and the words at `span` that do."""

    statement: Statement
    chance: float
    span: Span


def statements(
    engine: Engine,
    now: int | None,
    passages: Sequence[Card],
    terms: Set[int],
    named: frozenset[str] = frozenset(),
    user: str = "user",
) -> list[Statement]:
    """Each passage cut to the reader's window around `terms`. `named` and `user` are as `speaker_of` takes them."""
    numbers = [card.record for card in passages]
    rows, before = records.by_numbers(engine.store, numbers), surroundings(engine.store, numbers, now)
    found = []
    for card in passages:
        row, (start, _) = rows[card.record], cards.span(card)
        first, last = excerpt(cards.passage(card, row.text), terms, TURN_WORDS)
        speaker = speaker_of(row, named, user)
        found.append(Statement(row, (start + first, start + last), cards.since(card), speaker, before.get(row.n, "")))
    return found


def read(engine: Engine, question: str, told: Sequence[Statement]) -> dict[int, Answer]:
    """The answers by record number. A statement in a language that the reader does not know gets none."""
    reader = reader_for(engine)
    legible = [one for one in told if is_english(one.turn.text)]
    found = {}
    for one, output in zip(legible, reader.read([Input(one.turn, question) for one in legible]), strict=True):
        start, stop = output.statement()
        span = one.span[0] + start, one.span[0] + stop
        found[one.row.n] = Answer(dated(engine, one, span), output.chance("answers"), span)
    return found
