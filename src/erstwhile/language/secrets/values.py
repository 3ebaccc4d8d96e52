"""Tell a secret from what else may stand in its place: a placeholder, code, a hash or an ordinary word."""

import re

_PLACEHOLDER = re.compile(
    r"\[secret\].*|<.*|\{.*|\[[^\]]*\]?|\$[({].*|\$(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+)|%\(?\w+\)?[s%]?|[*x.•_-]+|.*(?:\.\.\.|…)"
    r"|(?:your|my|the)[_-][a-z_-]+|none|null|nil|true|false|yes|no|undefined|required|optional|redacted|str|string"
    r"|(?:new_?|old_?)?password|secret|token|[|>][+-]?|!(?:secret|vault|ref|sub|env)",
    re.IGNORECASE | re.DOTALL,
)
_BRACKETED = re.compile(r"[<{\[]([^\s<>{}\[\]\"':,=/()]++)[>}\]]?([\w!@#$%^&*]*)")
_HASH = re.compile(r"\$(?:2[abxy]?|argon2\w*|scrypt|pbkdf2[\w-]*|apr1|[156y])\$|pbkdf2_sha\d+\$|sha\d+[:-]")
_LOCATION = re.compile(r"\$\w+(?:\[|->).*|(?:~|\.{0,2})/[a-z_.][\w./-]*|https?://.*")
_CALL = re.compile(r"([A-Za-z_][\w.]*+)[(\[](.*)")
_ATTRIBUTE = re.compile(r"[A-Za-z_]+(?:\.[A-Za-z_]+)+")
_PROGRAMMERS_WORD = re.compile(
    r"_|[a-z][A-Z]|(?i:passw|pwd|secret|token|config|\b(?:(?:db|api)?(?:pass|pw|key)s?|cred\w*|auth|conf|env\w*|self|this"
    r"|cls|os|cfg|settings?|args?|opts?|options|params?|props|req|request|form|body|data|user|db|ctx|vars?|local|input"
    r"|value|text|string|str|varchar|column|result|state|models?|fields?|txt|json|ya?ml)\b)"
)
_WORDS = re.compile(r"[^\W\d_]+(?:['_ -][^\W\d_]+)*")
_GRAMMAR = {
    *("the", "a", "an", "is", "are", "was", "be", "to", "for", "in", "not", "no", "too", "you", "your", "it"),
    *("this", "that", "and", "or", "must", "should", "use", "password", "passphrase"),
}
# Things with letters and digits that people name in a sentence about a password.
_NAMED_THING = re.compile(
    r"[A-Z]{2,}-\d+|[A-Z]+\d*(?:_[A-Z0-9]+)+|[0-9a-f-]{7,}"  # a ticket, a constant, a hash
    r"|v?\d[\d.:/T-]*+[A-Za-z%-]*|[A-Za-z]+\d+(?:\.\d+)+"  # a version, a time or an amount
    r"|.*\.[a-z]{2,5}(?::\d+)?"  # a file or a host
    r"|[a-z0-9]+(?:[-_/.][a-z0-9]+)*[-_/.](?:[a-z]+\d?|v?\d{1,3})|.*(?:://|\(\)|\*\*|=.|`).*|[@#/\\-].*"  # code
    r"|(?i:(?:sha|md|aes|rsa|argon|pbkdf|base|utf|oauth|wpa|tls|ipv|ed|hs|rs|es|fido|win|scram-sha)-?\d[\w-]*)"
)


def _is_scrambled(value: str) -> bool:
    """Whether digits or symbols stand among its letters, as in no name that a programmer would choose."""
    return len(re.findall(r"\d[A-Za-z]", value)) > 1 or bool(
        re.search(r"[A-Za-z\d][!@#$%^&*]", value) and re.search(r"\d", value)
    )


def is_placeholder(value: str) -> bool:
    """Whether a value only shows where a secret would go, or is the hash of one."""
    if bracketed := _BRACKETED.fullmatch(value):
        inside, after = bracketed.groups()
        if _is_scrambled(inside) or re.fullmatch(r"[A-Z][a-z]+\d{3,}", inside) or looks_like_password(after):
            return False
    return not value.strip() or bool(_PLACEHOLDER.fullmatch(value) or _HASH.match(value))


def _is_typed(name: str, rest: str) -> bool:
    """Whether what reads as a call of `name` is a word with brackets in it: Autumn(99), pl4mtr3e[7], plum(a)tree."""
    if "." in name or _is_scrambled(name):
        return "." not in name
    if re.fullmatch(r"\d{4,}[)\]]?|[\w!@#$%^&*]+[)\]][\w!@#$%^&*]+", rest):
        return not re.search("_|[a-z][A-Z]", name)
    is_word = re.fullmatch(r"[A-Z][a-z\d]+", name) and not _PROGRAMMERS_WORD.fullmatch(name)
    return bool(is_word and re.fullmatch(r"\d+[)\]]?", rest))


def is_code(value: str, *, password: bool) -> bool:
    """Whether an unquoted value says where the secret is. People put dots and brackets in a password too."""
    if call := _CALL.fullmatch(value):
        return not (password and _is_typed(*call.groups()))
    if _ATTRIBUTE.fullmatch(value):
        return not password or value.count(".") < 2 or bool(_PROGRAMMERS_WORD.search(value))
    return bool(_LOCATION.fullmatch(value))


def looks_random(value: str) -> bool:
    """Whether a value is unlike a word or a name made of words."""
    if not _WORDS.fullmatch(value):
        return " " not in value
    return len(value) >= 16 and value.isalpha() and sum(map(str.isupper, value)) >= len(value) // 4


def is_ordinary(value: str) -> bool:
    """Whether a value is made of words, small numbers and times, or is a place: `draft`, `blue-500`, `2026-05-06`."""
    if re.match(r"(?i)(?:bearer|basic|token|digest) \S+\Z", value):
        return False
    parts = re.findall(r"[^\W_]+", value)
    is_plain = all(re.fullmatch(r"v?\d{1,4}|\d\dT\d\d|\d+Z", part) or _is_word(part) for part in parts)
    is_prose = " " in value.strip() and not any(map(looks_like_key, value.split()))
    return is_prose or bool(_LOCATION.fullmatch(value)) or (is_plain and not re.search(r"[!@#$^&*]", value))


def _is_word(part: str) -> bool:
    return part.isalpha() and len(part) <= 20 and (part[1:] == part[1:].lower() or part.isupper())


def is_secret(value: str, *, password: bool, certain: bool) -> bool:
    """Judge the value given to a secret's name. `certain`: the syntax shows that it is a literal, not prose."""
    if is_placeholder(value):
        return False
    if password:
        return certain or (len(value) >= 4 and looks_random(value))
    if len(value) < 8 or (value.replace(",", "").replace(".", "").isdigit() and len(value) < 16):
        return False
    return looks_random(value) or (certain and len(value) >= 12 and " " not in value)


def looks_like_password(value: str) -> bool:
    """Whether a value could hardly be anything else, for places where the wording alone does not settle it."""
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d|\w[!@#$%^&*]+\w", value)
    if not mixed or len(value) < 6 or " " in value or _NAMED_THING.fullmatch(value):
        return False
    return not is_placeholder(value) and not is_code(value, password=True)


def are_unrelated_words(value: str) -> bool:
    """Whether words could be a passphrase: a sentence about one is full of grammar."""
    return not is_placeholder(value) and _GRAMMAR.isdisjoint(value.lower().split())


def looks_like_key(value: str) -> bool:
    """Whether a value is a long run of letters and digits that no person chose."""
    return (
        len(value) >= 16
        and bool(re.fullmatch(r"[\w+/=.~%:-]+", value))
        and _is_scrambled(value)
        and not is_placeholder(value)
    )
