"""Cut what a harness, or this memory itself, wrote into a turn, and keep what the speaker said."""

import re

MEMORY_TAG = "erstwhile-memory"
"""Everything put in front of an agent is fenced in this tag, so that it is never stored again as something said."""

_HARNESS_TAGS = (
    "system-reminder",
    "ide_[a-z_]{1,30}",
    "user-prompt-submit-hook",
    "session-start-hook",
    "local-command-(?:caveat|stdout|stderr)",
    "task-notification",
    "environment_context",
    "user_instructions",
    "turn_aborted",
    "session_context",
    "hook_context",
)
_TAG = re.compile(rf"<(/?)({MEMORY_TAG}|{'|'.join(_HARNESS_TAGS)})(?:\s[^<>]{{0,500}})?>")


def _spans(text: str) -> list[tuple[int, int]]:
    """The outermost injected spans, in order."""
    spans: list[tuple[int, int]] = []
    opened: dict[str, int] = {}
    for tag in _TAG.finditer(text):
        if text[tag.start() - 1 : tag.start()] == text[tag.end() : tag.end() + 1] == "`":
            continue  # somebody quoting the tag
        if not tag[1]:
            opened.setdefault(tag[2], tag.start())
        elif (start := opened.pop(tag[2], None)) is not None:
            while spans and spans[-1][1] > start:
                start = min(start, spans.pop()[0])
            while opened and next(reversed(opened.values())) >= start:
                opened.popitem()
            spans.append((start, tag.end()))
    # A harness may cut our block short. Other unclosed tags are somebody talking about the tag.
    start = opened.get(MEMORY_TAG)
    if start is not None and text[start - 1 : start] in ("", "\n"):
        spans = [span for span in spans if span[1] <= start] + [(start, len(text))]
    return spans


def strip_injected(text: str) -> str:
    """The text without harness spans and memory blocks. A text that has none is returned as it is."""
    spans = _spans(text) if "<" in text else []
    if not spans:
        return text
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    pieces = (text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True))
    return "\n".join(filter(None, pieces))
