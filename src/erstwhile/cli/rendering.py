"""Records and results as a terminal shows them.

Stored text is only ever printed through `printable`, and indented, so that it cannot act on the terminal or pass for
one of our own lines.
"""

import os
import shutil
import sys
import textwrap
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

import click

from erstwhile.cli.common import local_time
from erstwhile.episodes.conversations import in_project
from erstwhile.language.display import one_line, printable
from erstwhile.language.prompts import title
from erstwhile.language.terms import matched_spans
from erstwhile.recall.results import AgendaItem, Hit, Lag, Reading, Recall, Verdict
from erstwhile.recall.sessions import Change, Session
from erstwhile.types import Kind, Record, State

if TYPE_CHECKING:
    from erstwhile.memory import Memory

_INDENT = "    "
_BRIEF, _LISTED = 100, 6
_VERDICTS = {
    Verdict.FOUND: ("Found", "green"),
    Verdict.WEAK: ("Weak: these may not hold the answer", "yellow"),
    Verdict.NOTHING: ("Nothing in memory answers this", "red"),
}
_ORDERS = {"dmy": "day first", "mdy": "month first"}


def styled(text: str, **style: Any) -> str:
    """Any text, made safe and then styled. Click drops the style where the output is not a terminal."""
    return printable(text) if os.environ.get("NO_COLOR") or not style else click.style(printable(text), **style)


def counted(count: int, noun: str) -> str:
    """`1 record`, `2,000 records`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Printer:
    """Prints one store's records, with the words of `question` highlighted."""

    def __init__(self, memory: "Memory", question: str = "", scope: str | None = None) -> None:
        self._memory = memory
        self._question = question
        self._scope = scope

    def verdict(self, result: Recall) -> None:
        """The verdict, what is missing, and how the question's times were read."""
        words, colour = _VERDICTS[result.verdict]
        click.echo(styled(words, fg=colour, bold=True) + styled(f" (strength {result.strength:.2f})", dim=True))
        if result.missing:
            click.echo(styled(one_line(result.missing, 400)))
        for line in self._times(result.reading):
            click.echo(styled(line, dim=True))

    def hit(self, hit: Hit, turns: Sequence[Record] = (), *, full: bool = False, why: bool = False) -> None:
        """One hit, among the `turns` around it."""
        click.echo(f"\n{styled(f'{hit.rank:>2}.', bold=True)} {self.heading(hit)}")
        start, stop = (0, len(hit.text)) if full else hit.span
        before, after = ("… " if hit.text[:start].strip() else ""), (" …" if hit.text[stop:].strip() else "")
        for turn in turns or [hit]:
            if turn.id == hit.id:
                self.body(before + hit.text[start:stop].strip() + after)
            else:
                self.aside(f"| {turn.speaker or turn.source}: {one_line(turn.text, 3 * _BRIEF)}")
        if hit.repeats > 1:
            self.aside(f"and {hit.repeats - 1:,} more that differ only in their numbers")
        self.standing(hit)
        for item in hit.agenda:
            self._item(item, quoted=len(hit.agenda) > 1)
        for step in hit.chain:
            self.aside(f"reached through {one_line(step.via, _BRIEF)}, from {self._cited(step.id)}")
        if why:
            shares = ", ".join(f"{name} {share:+.2f}" for name, share in hit.why.items())
            self.aside(f"score {hit.score:.2f} by {', '.join(hit.paths) or 'its neighbours'}{shares and ': '}{shares}")

    def _item(self, item: AgendaItem, *, quoted: bool) -> None:
        event = f", on {one_line(item.on_event, _BRIEF)}" if item.on_event else ""
        words = f': "{one_line(item.text, _BRIEF)}"' if quoted else ""
        self.aside(item.summary(self._memory.engine.settings.zone) + event + words, fg="yellow")
        if item.evidence:
            cited = f" [{item.closed_by}]" if item.closed_by else ""
            self.aside(f'evidence: "{one_line(item.evidence, 3 * _BRIEF)}"{cited}', fg="yellow")

    def session(self, session: Session) -> None:
        """One conversation."""
        self._work(session.ended, session.id, session.scope, session.request, session.outcome)
        self._listed("changed", [in_project(file, session.scope or "") for file in session.files])
        self._listed("commits", session.commits)
        for words in session.open:
            self.aside(f"open: {words}", fg="yellow")

    def change(self, change: Change) -> None:
        """One exchange that changed a file."""
        self._work(change.at, change.session, change.scope, change.request, change.outcome)
        self._listed("changed", [in_project(file, change.scope or "") for file in change.files])
        self._listed("commits", change.commits)

    def _work(
        self, at: datetime, session: str, scope: str | None, request: Record | None, outcome: Record | None
    ) -> None:
        place = f"{one_line(session, 60)}  in {one_line(scope, 60)}" if scope else one_line(session, 60)
        click.echo(f"\n{styled(local_time(self._memory, at), fg='cyan')}  {styled(place, dim=True)}")
        if request:
            self.body(f"asked: {one_line(title(request.text), 2 * _BRIEF)}  [{request.id}]")
        if outcome:
            self.body(f"reply: {one_line(outcome.text, 3 * _BRIEF)}  [{outcome.id}]")

    def _listed(self, name: str, items: Sequence[str]) -> None:
        if items:
            more = f" and {len(items) - _LISTED} more" if len(items) > _LISTED else ""
            self.aside(f"{name}: {', '.join(items[:_LISTED])}{more}")

    def heading(self, record: Record) -> str:
        """When, who, on what authority, in what state, and the id."""
        who = f"{one_line(record.speaker, 40)} ({record.source})" if record.speaker else f"({record.source})"
        parts = [styled(local_time(self._memory, record.at), fg="cyan"), styled(who)]
        if record.kind in (Kind.BELIEF, Kind.DOC):
            parts.append(record.kind)
        if record.state != State.CURRENT:
            parts.append(styled(record.state.upper(), fg="yellow", bold=True))
        if record.scope:
            parts.append(styled(f"in {one_line(record.scope, 60)}", dim=True))
        return "  ".join([*parts, styled(record.id, dim=True)])

    def body(self, text: str) -> None:
        """Stored text, indented."""
        for line in _wrapped(printable(text)):
            click.echo(_INDENT + self._highlighted(line))

    def aside(self, text: str, **style: Any) -> None:
        """An indented line of our own, which may quote stored text."""
        for line in _wrapped(printable(" ".join(text.split()))):
            click.echo(_INDENT + styled(line, **style or {"dim": True}))

    def standing(self, record: Record) -> None:
        """What replaced a record or conflicts with it, and until when it holds."""
        when = f" on {self._day(record.valid_to)}" if record.valid_to else ""
        if record.superseded_by:
            self.aside(f"replaced{when} by {self._cited(record.superseded_by)}", fg="yellow")
        elif record.valid_to:
            self.aside(f"{'ends' if record.state == State.CURRENT else 'ended'}{when}", fg="yellow")
        for other in record.disputes:
            self.aside(f"conflicts with {self._cited(other)}", fg="yellow")

    def brief(self, record: Record, mark: str = " ") -> None:
        """A record in two lines, for lists."""
        click.echo(f"  {mark} {self.heading(record)}\n{_INDENT}{styled(one_line(record.text, 2 * _BRIEF))}")

    def _cited(self, id: str) -> str:
        record = self._memory.get(id, scope=self._scope)
        return f'{id}: "{one_line(record.text, _BRIEF)}"' if record else id

    def _highlighted(self, line: str) -> str:
        pieces, done = [], 0
        for start, stop in matched_spans(line, self._question) if self._question else ():
            pieces += [line[done:start], styled(line[start:stop], bold=True, fg="magenta")]
            done = stop
        return "".join([*pieces, line[done:]])

    def _times(self, reading: Reading) -> list[str]:
        lines = []
        for date in reading.dates:
            order = f" ({_ORDERS[date.order]}; ERSTWHILE_DATE_ORDER changes that)" if date.order else ""
            lines.append(f'Read "{one_line(date.text, 60)}" as {self._period(date.start, date.end)}{order}')
        if anchor := reading.anchor:
            lines.append(f'Dated "{one_line(anchor.phrase, 60)}" to {self._day(anchor.at)}, going by {anchor.id}')
        if reading.window and reading.window not in [(date.start, date.end) for date in reading.dates]:
            lines.append(f"Looked at {self._period(*reading.window)}")
        if reading.as_of:
            lines.append(f"As things stood on {self._day(reading.as_of)}")
        return lines

    def _day(self, instant: datetime) -> str:
        return self._edge(instant).partition(" ")[0]

    def _edge(self, instant: datetime) -> str:
        if not 1 < instant.year < 9000:  # an open end, which no zone could be applied to
            return "…"
        return local_time(self._memory, instant)

    def _period(self, start: datetime, end: datetime) -> str:
        """A half-open span, in whole days if it is made of them."""
        first, last = self._edge(start), self._edge(end)
        if all(edge == "…" or " 00:00 " in edge for edge in (first, last)):
            first, last = self._day(start), self._day(max(start, end - timedelta(microseconds=1)))
        return first if first == last else f"{first} to {last}"


def caveats(result: Recall) -> list[str]:
    """All that made a search less than it should be."""
    return [*result.notices, *lag_in_words(result.lag)]


def lag_in_words(lag: Lag) -> list[str]:
    """How far the index is behind, if it is."""
    lines = []
    if lag.records:
        lines.append(
            f"{counted(lag.records, 'record')} without vectors, or with an outdated index, may be found by "
            "keyword only; `erstwhile doctor --repair` catches up"
        )
    if lag.seconds:
        behind = timedelta(seconds=max(1, round(lag.seconds)))
        lines.append(f"the store is {behind} behind a live transcript; `erstwhile doctor` checks the hooks")
    return lines


def _wrapped(text: str) -> list[str]:
    """Lines that fit the terminal. Piped output is not wrapped, so that it can be searched."""
    lines = text.split("\n")
    if not sys.stdout.isatty():
        return lines
    width = max(20, min(shutil.get_terminal_size().columns, 120) - len(_INDENT))
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return [piece for line in lines for piece in wrapper.wrap(line) or [""]]
