"""Hold a reply, once, if the operator expected the agent to remember and it neither looked nor was shown anything."""

import re

from erstwhile.agents.activity import OUR_SEARCH, SEARCHING, last_lines
from erstwhile.agents.events import Report
from erstwhile.ingest.typed import HOLD_OPENING
from erstwhile.memory import Memory
from erstwhile.store import hooks

REQUEST = (
    f"{HOLD_OPENING} something from earlier, and nothing was looked up in this turn. "
    "Search with the erstwhile `recall` tool, then confirm or correct your reply. If it finds nothing, say so."
)
_CALL = re.compile(rf'"name": ?"[\w-]{{0,40}}{SEARCHING.pattern}|"(?:command|cmd)\\?": ?[^\n]{{0,300}}{OUR_SEARCH}')
_PROMPT = re.compile(r'"(?:type|role)": ?"(?:user|user_message|UserMessage)"')
_RESULT = re.compile(r'"(?:tool_result|functionResponse|isMeta)"')


def holds(memory: Memory, report: Report, scope: str, wait: float) -> bool:
    """Whether to hold this reply. The hold is on record before this says yes, so it cannot come round again."""
    store, event = memory.engine.store, report.event
    if report.prolonged or not event.session or "reply_check" in memory.engine.off:
        return False
    if (prompt := hooks.latest(store, event.session, "prompt")) is None or not _unmet(memory, report, prompt.at):
        return False
    searched = memory.trace.searched_since(prompt.at, scope=scope, session=event.session)
    if searched or _transcript_shows_search(event.transcript):
        return False
    with store.writing(wait):
        first = _unmet(memory, report, prompt.at)  # two hooks may report one reply
        hooks.note(store, event.session, prompt.at, [("held", "")])
    return first


def _unmet(memory: Memory, report: Report, asked_at: int) -> bool:
    seen = hooks.kinds_since(memory.engine.store, report.event.session, asked_at)
    return "asked" in seen and seen.isdisjoint(("searched", "recalled", "held"))


def _transcript_shows_search(transcript: str) -> bool:
    """For agents whose tool calls reach no hook. It errs towards yes, since a needless hold is the worse mistake."""
    for line in last_lines(transcript):
        if "erstwhile" in line and _CALL.search(line):
            return True
        if _PROMPT.search(line) and not _RESULT.search(line):
            break
    return False
