"""Mask secrets and remove `<private>` spans, before anything is written or sent. Hooks use this: standard library only.

A secret is known by its shape (a vendor's prefix) or by its setting (after `password=`, inside a URL), never by
randomness alone: commit hashes and UUIDs are random too, and people search for them.

A record's id is a hash of its masked text, so a rule that masks more or less than before gives such texts new ids.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from erstwhile.language.private import without_private
from erstwhile.language.secrets import cards, names, places, prose, shapes
from erstwhile.language.secrets.rule import MASK as MASK

_RULES = (*shapes.RULES, *places.RULES, *names.RULES, *prose.RULES)
_CUES = {"<private>", *(cue for rule in _RULES for cue in rule.cues)}
# Each cue under the first of these marks that it has, so that most texts are spared most of the cues.
_MARKS = (" -", "_", "<", "=", "/", ":", "-", ".", "")
_CUES_BY_MARK = [(mark, [cue for cue in _CUES if mark == next(m for m in _MARKS if m in cue)]) for mark in _MARKS]
_OPTION = re.compile(r"--[\w-]{2,60}")
_COLOURS = re.compile(r"\x1b\[[\d;]{0,40}m")


def _cues_in(text: str) -> set[str]:
    lower = text.lower()
    return {cue for mark, cues in _CUES_BY_MARK if mark in lower for cue in cues if cue in lower}


def _mask_once(text: str, with_cards: bool) -> str:
    text = _mask_by_rules(text)
    return cards.masked(text) if with_cards else text


def _mask_by_rules(text: str) -> str:
    cues = _cues_in(text)
    if not cues:
        return text
    if "<private>" in cues:
        text = without_private(text)
    lower = text.lower()
    for rule in _RULES:
        if not cues.isdisjoint(rule.cues):
            text = rule.apply(text, lower)
    return text


def without_colours(text: str) -> str:
    """`text` less a terminal's colour codes."""
    return _COLOURS.sub("", text)


def mask(text: str, *, with_cards: bool = True) -> str:
    """Replace each secret with `[secret]` and remove `<private>` spans; an unclosed span runs to the end.

    Masking a masked text changes nothing.
    """
    plain = without_colours(text) if "\x1b[" in text else text
    if plain != text and (masked := _mask_once(plain, with_cards)) != plain:
        text = masked  # a terminal's colour codes join on to a secret, and hide where it starts
    for _ in range(4):  # one replacement can uncover another
        masked = _mask_once(text, with_cards)
        if masked == text:
            break
        text = masked
    return text


def mask_name(name: str) -> str:
    """`mask` for a scope, a session or the like. Digits in a name with no spaces are an id, whatever their sum."""
    return mask(name, with_cards=" " in name)


def mask_value(value: Any) -> Any:
    """Mask every string in JSON-like data, and any value whose key names a secret, as in `{"password": ...}`."""
    if isinstance(value, Mapping):
        # In {"name": "DB_PASSWORD", "value": ...} the name is what tells.
        named = next((item for key, item in value.items() if str(key).lower() in ("name", "key")), None)
        return {
            mask(key) if isinstance(key, str) else key: _mask_entry(named if str(key).lower() == "value" else key, item)
            for key, item in value.items()
        }
    return _mask_entry(None, value)


def _mask_list(key: object, items: Sequence[Any]) -> list[Any]:
    """In a command's arguments, each option is the key of what follows it."""
    options = [item.lstrip("-") if isinstance(item, str) and _OPTION.fullmatch(item) else None for item in items]
    return [
        _mask_entry(key if own else before or key, item)
        for before, own, item in zip([None, *options], options, items, strict=False)
    ]


def _mask_entry(key: object, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return _mask_list(key, value)
    if isinstance(value, Mapping):
        return mask_value(value)
    if not isinstance(value, str | int) or isinstance(value, bool):
        return value
    name, text = key if isinstance(key, str) else "", str(value)
    if name and names.names_secret(name, text):
        return MASK
    masked = cards.masked(mask(text, with_cards=False), name)
    return value if masked == text else masked
