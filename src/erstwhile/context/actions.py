"""What an agent is shown as it acts: the fix for an error that it has met before, and what is known against an edit."""

from collections.abc import Sequence

from erstwhile.context import governing
from erstwhile.context.blocks import Turn
from erstwhile.context.fence import attribution, fenced
from erstwhile.context.layout import Line, fit
from erstwhile.context.trace import Trace
from erstwhile.episodes import calls, fixes, reversals
from erstwhile.episodes.exchanges import is_call
from erstwhile.ingest.keys import key
from erstwhile.knowledge import rules, unread
from erstwhile.recall.query import Query
from erstwhile.store.activity import Item
from erstwhile.store.protocol import View
from erstwhile.store.records import Row

_ROOM, _WIDTH, _MOST_STEPS, _MOST_RULES = 1_600, 400, 5, 3


def after_failure(turn: Turn, trace: Trace, texts: Sequence[str]) -> str:
    """For the records of a command that has just failed. A conversation is shown each fix once."""
    engine = turn.engine
    if "fixes" in engine.off:
        return ""
    mark = key("fix", *sorted(fixes.diagnosis(texts)))
    if mark in _marks(turn, trace):
        return ""
    with engine.store.reading():
        fix = fixes.find(engine.store, turn.scope, turn.now, texts)
    if fix is None:
        return ""
    steps = fix.steps if len(fix.steps) <= _MOST_STEPS else _essential(fix.steps)
    lines = [_line(turn, "fixes", "This error came up before", fix.failure, width=_WIDTH // 2)]
    lines += [_line(turn, "fixes", "What got past it", step) for step in steps]
    return _shown(turn, trace, calls.done(texts[0]).command, lines, [mark])


def before_edit(turn: Turn, trace: Trace, files: Sequence[str], folder: str) -> str:
    """For the files that a conversation is about to change for the first time. `folder` is where it works."""
    engine, lines = turn.engine, list[Line]()
    if "edit_notes" in engine.off:
        return ""
    known = _marks(turn, trace)
    marks = {mark: file for file in files if (mark := key("edit", file)) not in known}
    if not marks:
        return ""
    unread.keep_up(engine, turn.scope, [unread.RULES], opening=False)
    standing = list(rules.current(engine, turn.scope, turn.now))
    for file in marks.values():
        inside = file.removeprefix(folder).lstrip("/\\")
        lines += [
            Line(
                "edit_notes",
                "A rule about this file",
                rule.id,
                attribution(rule, engine.settings.zone),
                rule.passage,
                _WIDTH,
            )
            for rule in standing
            if governing.names_file(rule.passage, inside)
        ][:_MOST_RULES]
        with engine.store.reading():
            told = reversals.find(engine.store, turn.scope, turn.now, inside, turn.session)
        lines += [_line(turn, "edit_notes", "An earlier change to this file was taken back", row) for row in told]
    return _shown(turn, trace, ", ".join(marks.values()), list({line.id: line for line in lines}.values()), list(marks))


def _essential(steps: Sequence[Row]) -> list[Row]:
    """Of a long repair: what the agent first made of the error, and the last things that it did."""
    said = next((step for step in steps if not is_call(step)), steps[0])
    done = {step.text: step for step in steps if is_call(step) and step is not said}
    return sorted([said, *list(done.values())[1 - _MOST_STEPS :]], key=lambda step: (step.at, step.n))


def _marks(turn: Turn, trace: Trace) -> frozenset[str]:
    return trace.window(turn.session, turn.scope).shown if turn.session else frozenset()


def _line(turn: Turn, block: str, heading: str, row: Row, width: int = _WIDTH) -> Line:
    return Line(block, heading, row.id, attribution(row.record(), turn.engine.settings.zone), row.text, width)


def _shown(turn: Turn, trace: Trace, action: str, lines: Sequence[Line], marks: Sequence[str]) -> str:
    block = fit(lines, _ROOM)
    if turn.session:
        items = [Item(line.id, line.block) for line in block.lines]
        trace.acted(Query(action, View(turn.scope, turn.now)), turn.session, items, marks)
    return fenced(block.text.removesuffix("\n")) if block.text else ""
