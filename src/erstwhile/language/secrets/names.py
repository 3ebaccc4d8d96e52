"""Secrets that are given to a telling name, in the syntax of settings, code or markup."""

import re

from erstwhile.language.secrets import values
from erstwhile.language.secrets.rule import Rule

_PASSWORD = r"pass(?:word|wd|phrase)|(?<=[_.-])pass|(?<=[_.;-])pwd|(?<=ssh)pass"
# A token that marks a place in a listing opens nothing. With a vendor's name in front, a "page token" may.
_CURSOR = (
    r"(?:(?<![^\W_])|(?<=[a-z])(?=[A-Z]))(?i:(?<![a-z]_)page|(?:next|prev|previous|start)[_ -]?(?:page)?|paging"
    r"|pagination|starting|after|cursor|scroll|skip|continuation|continue|resume|resumption|sync|delta|idempotency"
    r"|client_?request)[_ -]?\Z"
)
_OPEN_KEYS = ("PUBLIC", "PUB", "PUBLISHABLE", "SITE", "CACHE", "IDEMPOTENCY", "PARTITION", "OBJECT", "GPG")
_KEY = (
    r"secret(?<!\d:secret)(?:[_-]?key(?:_base)?)?|credentials?"
    r"|(?P<token>token)"
    r"|(?:api|access|account|auth|app|private|signing|encryption|license|master)[_ -]?key"
)
_NAME = rf"(?:(?P<password>{_PASSWORD})|{_KEY})"
_CUES = ("pass", "pw", "secret", "token", "key", "credential")
_SECRET_NAME = rf"(?i)(?:(?P<password>{_PASSWORD}|authorization)|{_KEY})\Z"
_QUOTED = r"""(?:[Nb@](?=["']))?(?P<quote>\\?["'`])(?P<quoted>[^\n]{1,2048}?)(?<![^\\]\\)(?P=quote)"""
# A bare value ends at the next `name=` of a query or connection string, so that its neighbours are kept.
_VALUE = rf"""(?:{_QUOTED}|["'`]?(?P<bare>(?:[^\s"'`&;,]++|[&;,](?![\w.-]{{1,40}}[=:]))++))"""
_Q = r"""\\?["']"""

# What has an account, or stands for one. Its "pass", "secret" or "token" is a credential, however plain the value.
_ACCOUNTS = (
    r"db|database|\w*sql|pg|postgres\w*|mongo\w*|redis|rabbit\w*|smtp|imap|e?mail|s?ftp|ssh|ldap|vpn|wi_?fi|wlan|proxy"
    r"|router|server|admin|root|sudo|user|account|login|o?auth|basic|key|\w*store|cert|vault|api|app|client|access"
    r"|refresh|bearer|session|jwt|webhook|signing|shared|bot|prod|my|new|old"
)
# A pass that is a ticket, a round of work or a result.
_OTHER_PASS = (
    r"(?i)(?<![a-z])(?:first|second|third|last|final|next|single|multi|forward|backward|render|review|low|high|band"
    r"|boarding|season|day|bus|rail|ski|gym|parking|mountain|tests?|checks?)[ _.-]?\Z"
)
# A name that asks about a secret, or says what is done with it.
_ABOUT_ONE = r"(?:has|is|needs?|requires?|uses?|show|hide|ask|forgot|reset|changed?|remember)_"


def is_other_pass(text: str, start: int) -> bool:
    """Whether the word at `start` is the "pass" of a boarding pass or a first pass."""
    is_pass = re.match(r"(?i)pass(?![a-z])", text[start : start + 5])
    return bool(is_pass and re.search(_OTHER_PASS, text[max(0, start - 12) : start]))


def _is_cursor(match: re.Match[str]) -> bool:
    start = match.start("token")
    return start > 0 and bool(re.search(_CURSOR, match.string[max(0, start - 30) : start]))


def names_secret(name: str, value: str) -> bool:
    """Whether `value`, kept under the key `name`, is a secret."""
    named = re.search(_SECRET_NAME, name[-40:])
    if not named or _is_cursor(named) or is_other_pass(named.string, named.start()):
        return False
    value = value[:256]
    if _has_other_meanings(named) and values.is_ordinary(value):
        return False
    return values.is_secret(value, password=bool(named["password"]), certain=True)


def _has_other_meanings(named: re.Match[str]) -> bool:
    """Whether a key, such as `design_token` or `has_password`, may well hold something other than a secret."""
    word = named[0].lower()
    before = re.sub(r"\W|(?<=[a-z])(?=[A-Z])", "_", named.string[: named.start()]).lower().rstrip("_")
    if re.match(_ABOUT_ONE, before + "_"):
        return True
    if word not in ("pass", "pwd", "secret", "token", "credential", "credentials", "authorization"):
        return False
    if not before:
        return word not in ("secret", "token")
    return not named.string.isupper() and not re.search(rf"(?:^|_)(?:{_ACCOUNTS})(?:_|$)", before)


def _is_literal(match: re.Match[str]) -> bool:
    """Whether an assignment is written as a setting (`A=b`, `a: "b"`, a line of YAML) and not as a sentence."""
    sign, text = match["sign"], match.string
    if match["quoted"] or sign == "=":
        return True
    ends_line = text[match.end() : match.end() + 1] in ("", "\n", "\r")
    return bool(match["password"]) and ends_line and sign.strip() in (":", "=")


def _judge(value: str, match: re.Match[str], *, certain: bool) -> bool:
    password = bool(match["password"])
    if password and is_other_pass(match.string, match.start("password")):
        return False
    if match.groupdict().get("bare") and values.is_code(value, password=password):
        return False
    return values.is_secret(value, password=password, certain=certain) and (password or not _is_cursor(match))


def _assigned(value: str, match: re.Match[str]) -> bool:
    return _judge(value, match, certain=_is_literal(match))


def _literal(value: str, match: re.Match[str]) -> bool:
    return _judge(value, match, certain=True)


def _unmistakable(value: str, match: re.Match[str]) -> bool:
    if match["password"]:
        return values.looks_like_password(value) and not is_other_pass(match.string, match.start("password"))
    return values.looks_like_key(value) and not _is_cursor(match)


def _unmistakable_key(value: str, _: re.Match[str]) -> bool:
    return values.looks_like_key(value)


_SIGN = rf"(?:{_Q})? ?[:=] ?"
_NAME_FIELD = rf"(?:name|key){_SIGN}(?:{_Q})?[\w.:/-]{{0,60}}?{_NAME}"
# What lies between two fields of one object, with room for a type.
_NEXT_FIELD = rf"""(?:{_Q})?,?\s{{0,80}}+(?:["']?type{_SIGN}\S{{1,40}}+\s{{0,80}}+)?(?:{_Q})?"""

RULES = (
    # passphrase: several plain words
    Rule(
        ("passphrase",),
        r"(?m)(?i:passphrase) ?[:=] ?(?P<value>[a-z]{3,20}(?: [a-z]{3,20}){2,11})[ \r]?$",
        lambda value, _: values.are_unrelated_words(value),
    ),
    # password=x, "api_key": "x", the token is x
    Rule(
        _CUES,
        rf"""(?i){_NAME}(?:{_Q}\]?|\*\*)?"""
        rf"(?P<sign>[ \t]{{0,40}}(?::=|=>|=(?!=)|:(?:\*\*)?)[ \t]{{0,40}}| (?:is|was)(?: now)?:? ){_VALUE}",
        _assigned,
        after_cue=r"""\w{0,6}["'\]\\*]{0,3}(?:[ \t]{0,40}[:=]| is| was)""",
    ),
    # A wireless network's pre-shared key
    Rule(("psk=",), rf"(?P<password>psk)={_VALUE}", _literal),
    # --password x
    Rule(
        ("--",),
        rf"--(?:[a-z]{{1,20}}-)?(?:(?P<password>password)|(?P<token>token)|api-key|secret)(?P<sign> ){_VALUE}",
        _assigned,
        after_cue="[a-z]",
    ),
    # The value alone on the next line
    Rule(
        _CUES,
        rf"(?im){_NAME}(?:{_Q})?(?: is)?[ \t]?[:=](?: ?[|>][+-]?)?[ \t]{{0,40}}+"
        r"""(?:\r?\n[ \t]{0,40}+){1,2}(?:```\w{0,20}\n)?["'`]?"""
        r"""(?P<value>[^\s"'`]{1,2048}+)(?<![:,{])(?=["'`,]{0,2}[ \t\r]{0,40}$)""",
        _unmistakable,
        after_cue=r"[^\n:=]{0,12}[:=][ \t\r|>+-]{0,44}\n",
    ),
    # In YAML even a plain word there is the value.
    Rule(
        ("password:",),
        r"(?im)^(?P<indent> {0,40}+)[\w.]{0,40}(?P<password>password):(?: [|>][+-]?)?\r?\n(?P=indent) {1,8}+"
        r"""["']?(?P<bare>[^\s"':]{6,256}+)["']?\r?$""",
        _literal,
        after_cue=r"[ |>+\r-]{0,4}\n",
    ),
    # <property name="password">x</property>, <password value="x"/>
    Rule(
        ("</", "/>", "<input"),
        rf"""(?i){_NAME}(?:">(?=[^<>\n]{{1,256}}</)|"? value=")(?P<value>[^<>"\n]{{1,256}}+)""",
        _unmistakable,
    ),
    # <password>x</password>, and a property list's <key>Password</key><string>x</string>
    Rule(
        ("</",),
        rf"(?i){_NAME}(?:</(?:key|name)>\s{{0,80}}<(?:string|value)|(?: [\w:]{{1,40}}=\"[^\"<>\n]{{0,80}}\")?)>"
        r"\s{0,80}+(?P<data><!\[CDATA\[)?(?P<value>(?(data).{1,256}?|[^<>\n]{1,2048}+(?<!\]\])))(?(data)\]\]>)\s{0,80}+"
        rf"</(?:[\w:.-]{{0,40}}(?:{'|'.join(_CUES)})\w{{0,6}}|string|value)>",
        _literal,
        after_cue=rf"[\w:.-]{{0,40}}(?:{'|'.join(_CUES)}|name)",
    ),
    # A name and a value as two fields, in JSON, YAML or XML: {"name": "DB_PASSWORD", "value": "x"}
    Rule(("value",), rf"(?i){_NAME_FIELD}{_NEXT_FIELD}(?:parameter)?value{_SIGN}{_VALUE}", _literal, after_cue=_SIGN),
    Rule(
        ("value",),
        rf"""(?i)value{_SIGN}(?P<quote>{_Q})(?P<quoted>[^\n"']{{1,256}}?)(?P=quote)(?={_NEXT_FIELD}{_NAME_FIELD}{_Q})""",
        _literal,
        after_cue=_SIGN,
    ),
    # define("DB_PASSWORD", "x"), setPassword("x"), password: str = "x", password == "x"
    Rule(
        _CUES,
        rf"(?i){_NAME}(?:{_Q}, ?(?=[^\n,]{{1,256}}[)\]])|\(|: ?\w{{1,20}} = | (?:===?|<-) ){_QUOTED}",
        _unmistakable,
        after_cue=r"""\w{0,6}(?:[\\"']{1,2},|\(|: ?\w{1,20} = | [=<])[ =-]{0,3}[\\"'@b]""",
    ),
    # A name that is shortened or goes on: dbPass = x, PASSWORD_PROD=x, API_KEY_2: x
    Rule(
        _CUES,
        rf"(?i)(?:(?P<password>{_PASSWORD}|(?<!by)(?<!com)pass|pwd?)|{_KEY})"
        rf"(?:[_-]?\d|[_-]?(?:prod|stag|dev|test|live|old|new|admin|db|confirm|value)\w{{0,7}})?"
        rf"(?:{_Q})? ?\??[:=] ?{_VALUE}",
        _unmistakable,
        after_cue=r"""[\w-]{0,20}[\\"' ?]{0,3}[:=][^\n\d]{0,40}[\d!@#$%^&*]""",
    ),
    # No sign at all: ENV DB_PASSWORD x, requirepass x, | password | x |
    Rule(
        _CUES,
        rf"(?i)(?:(?P<password>{_PASSWORD}|(?:require|store|key|-)pass|(?:root|bind)pw)|{_KEY})"
        rf"[ \t]{{1,40}}+(?:\| {{1,40}}+)?{_VALUE}",
        _unmistakable,
        after_cue=r"\w{0,6}[ \t|]{1,80}+[^\s\d]{0,40}[\d!@#$%^&*]",
    ),
    # Names that are a secret's only where the value is plainly a key: STRIPE_KEY=x, "auth": "x", ?sig=x
    Rule(
        ("_key", "auth", "sig=", "signature=", "key="),
        rf"(?:_KEY{''.join(f'(?<!{word}_KEY)' for word in _OPEN_KEYS)}"
        rf"""|[_"']auth|_AUTH|[?&](?:sig|key|X-Amz-Signature)){_SIGN}{_VALUE}""",
        _unmistakable_key,
        after_cue=r"""(?:[\\"' ]{0,3}[:=]|(?<==))[\\"' ]{0,3}[\w+/%-]{8}""",
    ),
)
