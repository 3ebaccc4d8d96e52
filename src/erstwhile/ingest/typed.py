"""Tell what a person typed from what an agent passes off as a prompt or adds to one.

A hook and the import of its transcript must agree on this. Standard library only.
"""

import json
import re
from contextlib import suppress

from erstwhile.language.boilerplate import strip_injected

HOLD_OPENING = "Memory check: the user expects you to know"
"""How the reply check's request begins. Some agents pass it back as a prompt."""

_BY_PROGRAM = re.compile(
    r"\s*(?:<(?:local-command-|bash-|task-notification|teammate-message|command-|hook_prompt|state_snapshot)"
    r"|<(?:subagent_notification|codex_delegation|codex_internal_context|user_shell_command)\b"
    r"|<heartbeat>\s*<automation_id>|Automation: [^\n]*\nAutomation ID:|# Autonomous loop (?:check|tick)"
    r"|\[Request interrupted by user|I ran the following shell command:\s*\n"
    rf"|(?:Stop hook feedback:\s*)?{HOLD_OPENING})"
)
# Claude Code encloses a long paste.
_PASTE = re.compile(r'<(/?)pasted_content id="(\w{1,40})">')
# Gemini CLI appends the files that a prompt names, and Codex what was piped in.
_APPENDED = re.compile(r"\n--- Content from referenced files ---\s*(?:\nContent from |\Z)|\n\n<stdin>\n")
# Codex's editor and app put the open files and the selection first, under headings such as "# Selected text:".
_PREAMBLE = re.compile(r"\s*(?:<|#+ \S+ [^\n]*:[ \r]*\n)")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_COMMAND = re.compile(r"\s*/[\w:.-]+(?:\s+|\Z)")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.DOTALL)
_ANSWERS = "send_user_message_question_reply"


def typed(prompt: str) -> str:
    """The person's own words in a prompt; empty if there are none."""
    if prompt.lstrip().startswith("<task-notification") or _BY_PROGRAM.match(strip_injected(prompt)):
        return ""
    prompt = _APPENDED.split(split_pastes(prompt)[0], 1)[0]
    *before, request = _REQUEST.split(prompt)
    if before and (_PREAMBLE.match(prompt) or "## My request for Codex:" in prompt):
        prompt = request.strip()
    if prompt.lstrip().startswith(f"<{_ANSWERS}>"):
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            replies = json.loads(prompt.partition(">")[2].partition(f"</{_ANSWERS}>")[0])
            return "\n".join(reply["answer"] for reply in (replies if isinstance(replies, list) else [replies]))
    return prompt


def only_sets(prompt: str) -> bool:
    """Whether a prompt is a command such as `/model opus`. `/review the retry logic` asks for something."""
    command = _COMMAND.match(prompt)
    return command is not None and len(prompt[command.end() :].split(None, 2)) < 3 and prompt.isascii()


def in_opencode(parts: object) -> str:
    """The prompt in the parts of a message. Where that is not a part's whole text, our plugin has noted it there."""
    texts = []
    for part in parts if isinstance(parts, list) else ():
        match part:
            case {"synthetic": True} | {"ignored": True}:
                pass
            case {"metadata": {"erstwhile": {"typed": str(noted)}}}:
                texts.append("" if only_sets(noted) else noted)
            case {"type": "text", "text": str(text)}:
                quoted = _QUOTED.fullmatch(text)  # as `opencode run` passes on an argument
                texts.append(quoted[1].replace('\\"', '"') if quoted and " " in text else text)
    return "\n\n".join(filter(None, texts))


def split_pastes(prompt: str) -> tuple[str, list[str]]:
    """A prompt without what is marked as pasted into it, and those pastes."""
    kept: list[str] = []
    pastes: list[str] = []
    start, opened = 0, ""
    for tag in _PASTE.finditer(prompt):
        if (tag[1] and tag[2] == opened) or not (tag[1] or opened):
            (pastes if opened else kept).append(prompt[start : tag.start()].strip())
            start, opened = tag.end(), "" if opened else tag[2]
    (pastes if opened else kept).append(prompt[start:].strip())
    return ("\n".join(filter(None, kept)), pastes) if pastes else (prompt, [])
