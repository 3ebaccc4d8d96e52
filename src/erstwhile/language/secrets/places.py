"""Secrets that are known by their place: in a URL, a header, a command or a statement."""

import re

from erstwhile.language.secrets import values
from erstwhile.language.secrets.rule import Rule

_ARGUMENT = r"""(?:(?P<quote>\\?["'])(?P<quoted>[^\n]{1,256}?)(?P=quote)|(?P<value>[^\s"'`|;&<>-][^\s"'`]{0,256}+))"""
_STRING = r"""(?P<quote>\\?["'])(?P<quoted>[^\n"']{1,256}?)(?P=quote)"""
# What stands before a password on a command line: a cue to it, the option, and the programs that take it.
_OPTIONS = (
    (" -p", r"-p(?!assword|ort\b)", r"mysql\w{0,8}|mariadb|7za?|rar|unrar|sshpass"),
    (" -p ", r"-p ", r"sshpass|(?:docker|podman|az|oc|cf|registry) login|mongo\w{0,8}"),
    (" -p ", r"-P ", r"sqlcmd|bcp|zip|unzip|mosquitto_\w{3}|ipmitool"),
    (" -a ", r"-a ", r"redis-cli"),
    (" -w ", r"-w ", r"ldap\w{3,6}|add-generic-password"),
    (" -k ", r"-k ", r"openssl"),
    (" -u", r"-U ?[^\s%]{1,64}%", r"smbclient"),
    (" pass:", r"pass:", r"openssl"),
    ("htpasswd -", r"-[a-zA-Z]{0,3}b[a-zA-Z]{0,3} \S{1,200} \S{1,64} ", r"htpasswd"),
    ("sqlplus", r"\w{1,64}/(?=\S{1,256}@)", r"sqlplus"),
    ("-securestring", r"""(?=["'])""", r"ConvertTo-SecureString"),
)


def _given(value: str, _: re.Match[str]) -> bool:
    return not values.is_placeholder(value)


def _argument(value: str, match: re.Match[str]) -> bool:
    """`-p 27017:27017` publishes a port, and `-p flag` is a sentence about the option."""
    return _given(value, match) and not re.fullmatch(r"[\d.]+:[\d:]+|\W+|flag|option|and|to", value)


def _unmistakable(value: str, _: re.Match[str]) -> bool:
    return values.looks_like_password(value)


RULES = (
    Rule(("://",), r"://[^\s/:@]{0,128}+:(?!\d+[?#])(?P<value>[^\s/\"]{1,256})(?=@[\w\[])", _given),
    # With a slash in it, a password must not be a port and a path.
    Rule(
        ("://",),
        r"://[\w.%+@-]{0,128}+:(?!\d+[/?#]|[A-Z_]+/)(?P<value>[^\s\"@]{1,256}+)(?<!/)(?=@[\w\[])",
        lambda value, match: _given(value, match) and not re.search(r"://|^\$|\]\(|\?\w+=", value),
    ),
    Rule(("@tcp(",), r"\w:(?P<value>[^\s:\"]{1,256})(?=@tcp\()", _given),
    Rule(
        ("hooks.", "hooks/"),
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<value>[\w/-]{20,})",
        _given,
    ),
    Rule(
        ("bearer", "authorization"),
        r"(?i)(?:bearer|authorization[\"']?: ?[\"']?(?:basic|token)) (?P<value>[\w.~+/=-]{8,})",
        lambda value, match: _given(value, match) and values.looks_random(value.rstrip(".")),
    ),
    Rule(
        ("cookie:",),
        r"(?i)(?:sess(?:ion)?(?:_?id)?|sid|auth)=(?P<value>[\w.%+/=:-]{16,})",
        lambda value, _: values.looks_like_key(value),
    ),
    Rule(("curl",), r" (?:-u|--user) [\"']?[\w.@-]{1,64}:(?!\d+\b)(?P<value>[^\s\"']+)", _given),
    *(
        Rule((cue,), rf"\b(?i:{programs})\b(?:[^\n|;&]|(?<=\\)\n){{0,200}}? {option}{_ARGUMENT}", _argument)
        for cue, option, programs in _OPTIONS
    ),
    Rule(("net user",), rf"net user \S{{1,64}} {_ARGUMENT}", _unmistakable),
    Rule(
        ("sudo -s", " --password-stdin", "chpasswd"),
        rf"""echo (?:-n )?(?:["']?\w{{1,64}}:(?=[^\n|]{{1,256}}\| ?(?:sudo )?chpasswd))?{_ARGUMENT}"""
        r"""(?=["']? ?\| ?(?:sudo -S|(?:sudo )?chpasswd|[^\n|]{0,200}--password-stdin))""",
        _given,
    ),
    # SQL
    Rule(
        ("identified ", "password '"),
        r"(?i)(?:(?:(?:user|to|exists) \S{1,200}|')\s{1,40}identified (?:with \w{1,40} )?by"
        r"|(?:with|encrypted|login|(?:user|role) \S{1,64}) password) "
        rf"(?!\"[a-z ]{{1,256}}\"){_STRING}",
        _given,
    ),
    # A line of .pgpass, and one of .netrc
    Rule((":5432:", ":*:"), r"(?m)(?<=[\w*]):(?:\d{4,5}|\*):[\w*-]{1,64}:[\w*.-]{1,64}:(?P<value>\S{1,256})$", _given),
    Rule(
        ("machine ",),
        r"machine \S{1,256}\s{1,40}login \S{1,256}\s{1,40}password (?P<value>\S+)",
        _given,
        after_cue=r"\S{1,256}\s{1,40}login",
    ),
    # auth=("ada", "x"), login("ada", "x")
    Rule(
        ("auth", "login", "cred"),
        rf"""(?i)(?:auth|login|credentials?) ?=? ?\(["'][^\n"']{{1,64}}["'], ?{_STRING}""",
        _unmistakable,
        after_cue=r"""\w{0,7} ?=? ?\(["']""",
    ),
)
