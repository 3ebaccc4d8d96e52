"""Passwords that people tell each other in a sentence. The wording is loose, so the value must look the part."""

import re

from erstwhile.language.secrets import names, values
from erstwhile.language.secrets.rule import Rule

_WORDS = (
    *("password", "passphrase", "passcode", "passwd", "pass", "pwd", "pw"),
    *("passwort", "kennwort", "wachtwoord", "mot de passe", "contraseña", "senha", "hasło", "lösenord", "пароль"),
)
_UNSPACED_WORDS = ("密码", "密碼", "パスワード", "비밀번호")
_CUES = ("pass", "pw", *(word for word in _WORDS if "pass" not in word and "pw" not in word))
_WORD = rf"(?<![^\W_])(?:{'|'.join(_WORDS)})(?![^\W_])"
_VALUE = r"""(?:\*\*|["'`“‘«(])?(?P<bare>(?:[^\s"'`“”‘’«»*]|\*(?!\*)){1,256}+)"""
_CLAUSE = r"(?:[^\n.!?]|\.(?=\w)){0,60}?"
# What may come next if the sentence is about the password itself, and not about a password policy or a password field.
_ABOUT = (
    r"(?=,? (?:for|to|of|on|at|in|is|was|has|got|will|should|i|we|you|they|that|it|here|now|again|(?:re)?set to"
    r"|changed|updated|für|para|pour|d[eou]l?|voor|для|от)\b)"
)
_LINK = (
    r"(?: (?:is|was|to|be|now|still|it['’]?s|use|try|ist|lautet|est|es|é|è|[-–—→]|->)"
    r"|['’]s| ?[:=](?=\s)|：)[,:]? {0,3}+"
)


def _unmistakable(value: str, match: re.Match[str]) -> bool:
    return values.looks_like_password(value) and not names.is_other_pass(match.string, match.start())


RULES = (
    # the password for the router is x; I changed the password to x; pw: x
    Rule(
        _CUES,
        rf"(?i){_WORD}(?:(?<!pass){_ABOUT}{_CLAUSE})?{_LINK}(?<![a-z])(?=[^\s\d]{{0,40}}[\d!@#$%^&*]){_VALUE}",
        _unmistakable,
        after_cue=r"(?:word|phrase|code|wd|wort|e|d)?\b[^\n\d]{0,110}(?:\d|[!@#$%^&*]\w)",
    ),
    # Quotation marks show where plain words are the password: the passphrase for the vault is "x y z"
    Rule(
        ("pass",),
        r"(?i)pass(?:word|phrase)(?: (?:for|to|of|on)(?: [\w.'-]{1,30}){1,5}? (?:is|was|to)| to| is| was):? "
        r"""["“](?P<value>[^\n"“”]{4,100})["”]""",
        lambda value, _: values.are_unrelated_words(value),
        after_cue="[wp]",
    ),
    Rule(
        _UNSPACED_WORDS,
        rf"(?:{'|'.join(_UNSPACED_WORDS)})[^\n!-~。]{{0,8}}[:=]? ?(?P<bare>[!-~]{{6,256}})",
        _unmistakable,
    ),
    # use x as the password; x is the wifi password
    Rule(
        (" password",),
        rf"""(?i)(?<!\S){_VALUE}["'`”’*]{{0,2}} (?:as|is|for) (?:the|my|your|our) (?:[\w-]{{1,20}} ){{0,2}}password"""
        r"(?! (?:man|hash|polic|reset|field))",
        _unmistakable,
    ),
    # log in with ada / x
    Rule(
        ("login", "log in", "sign in", "cred"),
        rf"(?i)\b(?:log ?in|sign in|creds|credentials)\b{_CLAUSE}(?:[:=]| (?:is|are|with|as)) "
        rf"[\w.@+-]{{1,64}}+(?: / |[/:]){_VALUE}",
        _unmistakable,
        after_cue=r"[^\n]{0,140}[/:]",
    ),
)
