"""Whether the operator has told the agent that it ought to know something already."""

import re

_EXPECTS = re.compile(
    r"\b(?:(?:do|did|don't|can't|can|could) (?:you|u) (?:not |still |even |happen to )?(?:remember|recall)"
    r"(?! to\b)"
    r"|you (?:should |must |do |ought to )?already know|you (?:should|ought to) (?:remember|know) (?:this|that|by now)"
    r"|you know (?:this|that) already|have you forgotten|did you forget(?! to\b| (?:a|an|the)\b)"
    r"|(?:check|search|look in|consult) your (?:long-term )?memory"
    r"|I(?:'ve| have)? (?:already )?told you (?:this |that )?(?:before|yesterday|last (?:time|week|month))"
    r"|remember (?:when|what) (?:we|I|you) (?:\w+ed|said|did|had|told|chose|found|made|wrote|built))\b",
    re.IGNORECASE,
)
# Asking it to keep something in mind, or supposing that it knows, is not saying that it does.
_STORING = re.compile(r"(?:can|could) (?:you|u) remember (?:that|this|it|the following)\b", re.IGNORECASE)
_SUPPOSING = re.compile(r"\b(?:if|unless|whether|in case|as|since|what|anything|things?|that)\s+\Z", re.IGNORECASE)
_QUOTED = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|“[^“”\n]*”|(?<!\w)'[^'\n]*'(?!\w)|^[ \t]*>[^\n]*", re.S | re.M
)
_READ = 2_000


def expects_memory(prompt: str) -> bool:
    """True for "do you remember" or "you already know" in the operator's own voice, not quoted or in pasted text."""
    unquoted = _QUOTED.sub(" … ", prompt[: 50 * _READ].replace("’", "'"))
    own = unquoted if len(unquoted) <= 2 * _READ else f"{unquoted[:_READ]} … {unquoted[-_READ:]}"
    return any(_is_meant(own, cue) for cue in _EXPECTS.finditer(own))


def _is_meant(text: str, cue: re.Match[str]) -> bool:
    supposed = cue[0].lower().startswith("you") and _SUPPOSING.search(text[max(cue.start() - 20, 0) : cue.start()])
    return not supposed and not _STORING.match(text, cue.start())
