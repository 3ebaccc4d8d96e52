"""Mask secrets and remove `<private>` spans, before anything is written.

A secret is known by its shape (a vendor's prefix) or by its setting (after `password=`, inside a URL), never by
randomness alone: commit hashes and UUIDs are random too, and people search for them.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

MASK = "[secret]"

_PRIVATE_TAG = re.compile(r"<(/?)private>", re.IGNORECASE)

_VENDOR_SHAPES = {
    "sk-": r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{16,}|(?=[\w-]{0,80}[A-Za-z0-9]{16})[\w-]{20,})",
    "k_live_": r"[sr]k_live_\w{10,}",
    "k_test_": r"[sr]k_test_\w{10,}",
    "whsec_": r"whsec_[\w+/=]{20,}",
    **{f"gh{kind}_": rf"gh{kind}_[A-Za-z0-9]{{20,}}" for kind in "pousr"},
    "github_pat_": r"github_pat_\w{22,}",
    "glpat-": r"glpat-[\w-]{20,}",
    "xox": r"xox[abeprs]-[\w-]{10,}",
    "xapp-": r"xapp-\d-[\w-]{10,}",
    "AKIA": r"AKIA[A-Z0-9]{16}\b",
    "ASIA": r"ASIA[A-Z0-9]{16}\b",
    "AIza": r"AIza[\w-]{30,}",
    "ya29.": r"ya29\.[\w.-]{20,}",
    "GOCSPX-": r"GOCSPX-[\w-]{20,}",
    "hf_": r"hf_[A-Za-z0-9]{30,}",
    "npm_": r"npm_[A-Za-z0-9]{30,}",
    "pypi-": r"pypi-Ag[\w-]{30,}",
    "gsk_": r"gsk_[A-Za-z0-9]{30,}",
    "xai-": r"xai-[A-Za-z0-9]{30,}",
    "pplx-": r"pplx-[A-Za-z0-9]{30,}",
    "r8_": r"r8_[A-Za-z0-9]{30,}",
    "SG.": r"SG\.[\w-]{16,}+\.[\w-]{16,}",
    "_v1_": r"do[opr]_v1_[a-f0-9]{40,}",
    "shpat_": r"shpat_[a-fA-F0-9]{30,}",
    "hvs.": r"hvs\.[\w-]{24,}",
    "lin_api_": r"lin_api_\w{30,}",
    "tskey-": r"tskey-[\w-]{20,}",
    "AGE-SECRET": r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    "eyJ": r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
    ":AA": r"\d{8,10}:AA[\w-]{30,}",
}

_PASSWORD_NAME = r"pass(?:word|wd|phrase)|(?<=[_.-])pass|(?<=[_.;-])pwd"
_KEY_NAME = (
    r"secret(?:[_-]?key(?:_base)?)?|token|credentials?"
    r"|(?:api|access|account|auth|app|private|signing|encryption|license|master)[_ -]?key"
)
_SECRET_NAME = re.compile(rf"(?:(?P<password>{_PASSWORD_NAME}|authorization)|{_KEY_NAME})\Z", re.IGNORECASE)
# A bare value ends at the next `name=` of a query or connection string, so that its neighbours are kept.
_VALUE = r"""(?:(?P<quote>\\?["'`])(?P<quoted>[^\n]{1,2048}?)(?P=quote)|["'`]?(?P<bare>(?:[^\s"'`&;,]++|[&;,](?![\w.-]{1,40}[=:]))++))"""  # noqa: E501
_ASSIGNMENT = re.compile(
    rf"""(?:(?P<password>{_PASSWORD_NAME})|{_KEY_NAME})(?:\\?["']\]?|\*\*)?"""
    rf"(?P<sign>[ \t]{{0,40}}(?::=|=>|=(?!=)|:(?:\*\*)?)[ \t]{{0,40}}| (?:is|was)(?: now)?:? ){_VALUE}",
    re.IGNORECASE,
)
_FLAG = re.compile(rf"--(?:[a-z]{{1,20}}-)?(?:(?P<password>password)|token|api-key|secret)(?P<sign> ){_VALUE}")

_PLACEHOLDER = re.compile(
    r"\[secret\].*|<.*|\{.*|\[[^\]]*\]?|\$[({].*|\$(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+)|%\(?\w+\)?[s%]?|[*x.•_-]+|.*(?:\.\.\.|…)"
    r"|(?:your|my|the)[_-][a-z_-]+|none|null|nil|true|false|yes|no|undefined|required|optional|redacted|str|string"
    r"|(?:new_?|old_?)?password|secret|token",
    re.IGNORECASE | re.DOTALL,
)
_CODE = re.compile(r"[A-Za-z_][\w.]*+[(\[].*|[A-Za-z_]+(?:\.[A-Za-z_]+)+|(?:~|\.{0,2})/[a-z_.][\w./-]*|https?://.*")
_WORDS = re.compile(r"[^\W\d_]+(?:['_ -][^\W\d_]+)*")
_LONGEST_JUDGED = 256


def _looks_random(value: str) -> bool:
    """Whether a value is unlike a word or a name made of words."""
    if not _WORDS.fullmatch(value):
        return " " not in value
    return len(value) >= 16 and value.isalpha() and sum(map(str.isupper, value)) >= len(value) // 4


def _is_secret(value: str, *, password: bool, certain: bool) -> bool:
    """Judge the value given to a secret's name. `certain`: the syntax shows that it is a literal, not prose."""
    value = value[:_LONGEST_JUDGED]
    if not value.strip() or _PLACEHOLDER.fullmatch(value):
        return False
    if password:
        return certain or (len(value) >= 4 and _looks_random(value))
    if len(value) < 8 or (value.replace(",", "").replace(".", "").isdigit() and len(value) < 16):
        return False
    return _looks_random(value) or (certain and len(value) >= 12 and " " not in value)


def _is_literal(match: re.Match[str]) -> bool:
    """Whether an assignment is written as a setting (`A=b`, `a: "b"`, a line of YAML) and not as a sentence."""
    sign, text = match["sign"], match.string
    if match["quoted"] or sign == "=":
        return True
    ends_line = text[match.end() : match.end() + 1] in ("", "\n", "\r")
    return bool(match["password"]) and ends_line and sign.strip() in (":", "=")


def _mask_assignment(match: re.Match[str]) -> str:
    group = "quoted" if match["quoted"] else "bare"
    value = match[group] if group == "quoted" else match[group].rstrip(".,;:)}?\\")
    is_code = group == "bare" and _CODE.fullmatch(value[:_LONGEST_JUDGED])
    if is_code or not _is_secret(value, password=bool(match["password"]), certain=_is_literal(match)):
        return match[0]
    start = match.start(group) - match.start()
    return match[0][:start] + MASK + match[0][start + len(value) :]


def _mask_group(match: re.Match[str]) -> str:
    """Mask the pattern's `value`, which ends the match, unless it is a placeholder."""
    if _PLACEHOLDER.fullmatch(match["value"][:_LONGEST_JUDGED]):
        return match[0]
    return match.string[match.start() : match.start("value")] + MASK


def _mask_credential(match: re.Match[str]) -> str:
    return _mask_group(match) if _looks_random(match["value"][:_LONGEST_JUDGED].rstrip(".")) else match[0]


class _Rule(NamedTuple):
    cues: tuple[str, ...]
    """The pattern cannot match unless one of these is in the lower-cased text."""
    pattern: re.Pattern[str]
    replace: str | Callable[[re.Match[str]], str]
    after_cue: str = ""
    """What must follow the cue. Searching from a literal is far faster than trying the pattern everywhere."""

    def may_match(self, lower: str) -> bool:
        return any(cue in lower and re.search(re.escape(cue) + self.after_cue, lower) for cue in self.cues)


_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_RULES = (
    _Rule(
        ("private key",),
        # To the closing line; or, where the key was cut short, for as long as base64 follows.
        re.compile(
            rf"-----BEGIN{_KEY_LABEL}(?:(?:[^-]++|-(?!----))*+-----END{_KEY_LABEL}"
            r"|(?:(?:\s|\\n){0,40}+[A-Za-z0-9+/=]{16,}+)++)"
        ),
        MASK,
    ),
    _Rule(
        tuple(cue.lower() for cue in _VENDOR_SHAPES),
        re.compile(rf"(?:(?<![\w-])|(?<=\\n))(?:{'|'.join(_VENDOR_SHAPES.values())})", re.ASCII),
        MASK,
        r"[\w.+/=-]{8}",
    ),
    _Rule(("://",), re.compile(r"://[^\s/:@]{0,128}+:(?!\d+[?#])(?P<value>[^\s/\"]{1,256})(?=@[\w\[])"), _mask_group),
    _Rule(
        ("hooks",),
        re.compile(r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<value>[\w/-]{20,})"),
        _mask_group,
    ),
    _Rule(
        ("bearer", "authorization"),
        re.compile(r"(?:bearer|authorization[\"']?: ?[\"']?(?:basic|token)) (?P<value>[\w.~+/=-]{8,})", re.IGNORECASE),
        _mask_credential,
    ),
    _Rule(("curl",), re.compile(r" (?:-u|--user) [\"']?[\w.@-]{1,64}:(?!\d+\b)(?P<value>[^\s\"']+)"), _mask_group),
    _Rule(
        ("pass", "pwd", "secret", "token", "key", "credential"),
        _ASSIGNMENT,
        _mask_assignment,
        r"""\w{0,6}["'\]\\*]{0,3}(?:[ \t]{0,40}[:=]| is| was)""",
    ),
    _Rule(("--",), _FLAG, _mask_assignment),
)
_CUES = ("<private>", *(cue for rule in _RULES for cue in rule.cues))
# Each cue under the first of these characters that it has, so that most texts are spared most of the cues.
_MARKS = ("_", "-", ":", "<", ".", "")
_CUES_BY_MARK = [(mark, [cue for cue in _CUES if mark == next(m for m in _MARKS if m in cue)]) for mark in _MARKS]


def _has_cue(lower: str) -> bool:
    for mark, cues in _CUES_BY_MARK:
        if mark in lower:
            for cue in cues:  # every stored string comes through here, and a plain loop is twice as fast as any()
                if cue in lower:
                    return True
    return False


def _without_private(text: str) -> str:
    kept: list[str] = []
    depth = start = 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            if not depth:
                kept.append(text[start : tag.start()])
            depth += 1
        elif depth:
            depth -= 1
            start = tag.end()
    if not depth:
        kept.append(text[start:])
    # A space stands where a span was, so that its two sides cannot join into a new tag or secret.
    return " ".join(filter(None, kept))


def _mask_once(text: str) -> str:
    lower = text.lower()
    if not _has_cue(lower):
        return text
    if "<private>" in lower:
        text = _without_private(text)
    for rule in _RULES:
        if rule.may_match(lower):
            text = rule.pattern.sub(rule.replace, text)
    return text


def mask(text: str) -> str:
    """Replace each secret with `[secret]` and remove `<private>` spans; an unclosed span runs to the end.

    Masking a masked text changes nothing.
    """
    for _ in range(4):  # one replacement can uncover another
        masked = _mask_once(text)
        if masked == text:
            break
        text = masked
    return text


def mask_value(value: Any) -> Any:
    """Mask every string in JSON-like data, and any value whose key names a secret, as in `{"password": ...}`."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, Mapping):
        return {mask(key) if isinstance(key, str) else key: _mask_entry(key, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask_value(item) for item in value]
    return value


def _mask_entry(key: object, value: Any) -> Any:
    named = _SECRET_NAME.search(key[-40:]) if isinstance(key, str) else None
    if named and isinstance(value, list | tuple):
        return [_mask_entry(key, item) for item in value]
    if named and isinstance(value, str | int) and not isinstance(value, bool):
        text = str(value)
        if _is_secret(text, password=bool(named["password"]), certain=True):
            return MASK
    return mask_value(value)
