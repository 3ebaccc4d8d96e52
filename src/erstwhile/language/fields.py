"""Check and clean the plain values that callers hand in."""

import re
from collections.abc import Callable
from enum import StrEnum
from functools import lru_cache
from hashlib import blake2b
from typing import TypeVar

from erstwhile.errors import InputError
from erstwhile.language.secrets import MASK, mask, mask_name

MAX_TEXT = 20_000_000
MAX_LABEL = 1_000
MAX_SCOPE_DEPTH = 32

_SURROGATE = re.compile("[\ud800-\udfff]")
_Choice = TypeVar("_Choice", bound=StrEnum)


def storable(text: str) -> str:
    """`text` with NULs as spaces and lone surrogates replaced, which no database accepts."""
    if not text.isascii() and _SURROGATE.search(text):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", " ")


def checked_text(field: str, value: object, limit: int = MAX_TEXT) -> str:
    """Text that is not blank and within `limit` characters. It is not masked."""
    if not isinstance(value, str):
        raise InputError(field, f"expected text, not {type(value).__name__}")
    if len(value) > limit:
        raise InputError(field, f"{len(value):,} characters is over the limit of {limit:,}")
    text = storable(value)
    if not text or text.isspace():
        raise InputError(field, "is empty; give at least one visible character")
    return text


def masked_text(field: str, value: object, limit: int = MAX_TEXT, masking: Callable[[str], str] | None = None) -> str:
    """Text that is fit to store: checked, with secrets masked and private spans removed."""
    text = (masking or mask)(checked_text(field, value, limit))
    if not text or text.isspace():
        raise InputError(field, "is empty once its <private> part is left out")
    return text


def masked_name(field: str, value: object, limit: int = MAX_LABEL, masking: Callable[[str], str] = mask_name) -> str:
    """A name that is fit to store. One that had to be altered ends in a hash of it, so two never become one."""
    name = masked_text(field, value, limit, masking)
    if name == value:
        return name
    return f"{name.strip()}~{blake2b(str(value).encode(errors='surrogatepass'), digest_size=8).hexdigest()}"


# Speakers and sessions come round again in row after row.
_masked_label = lru_cache(maxsize=256)(masked_name)


def label(field: str, value: object, limit: int = MAX_LABEL) -> str | None:
    """An optional short name such as a speaker or a session. Whole numbers are accepted as their digits."""
    if value is None or value == "":
        return None
    if type(value) is str:
        return _masked_label(field, value, limit)
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    return masked_name(field, value, limit)


def choice(field: str, value: object, options: type[_Choice]) -> _Choice:
    """The member of `options` that `value` names."""
    try:
        return options(value)  # type: ignore[arg-type]
    except ValueError:
        raise InputError(field, f"{value!r:.80} is not one of {', '.join(options)}") from None


def whole_number(field: str, value: object, least: int, most: int) -> int:
    """An integer within bounds."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value.__index__() <= most:
        raise InputError(field, f"{value!r:.80} is not a whole number from {least:,} to {most:,}")
    return int(value.__index__())


def scope_path(value: object, field: str = "scope") -> str:
    """A scope as the store keeps it: `ada/bakery`, or the empty text for the root."""
    if value is None or value == "":
        return ""
    checked_text(field, value, MAX_LABEL)
    return _path(field, value)


@lru_cache(maxsize=256)
def _path(field: str, given: str) -> str:
    levels, shown = given.split("/"), f"{mask(given)!r:.80}"
    if not all(level.strip() for level in levels):
        raise InputError(
            field, f"{shown} has an empty level; give a path such as ada/bakery, with no slash at its ends"
        )
    if any(level != level.strip() for level in levels):
        raise InputError(field, f"{shown} has a space at the start or end of a level")
    if "." in levels or ".." in levels or len(levels) > MAX_SCOPE_DEPTH:
        raise InputError(field, f"{shown} is not a path such as ada/bakery (no dots, {MAX_SCOPE_DEPTH} levels)")
    # Level by level, so that what is under a scope stays under it.
    path = "/".join(masked_name(field, level) for level in levels)
    if mask(path, with_cards=False).count(MASK) > path.count(MASK):
        raise InputError(field, f"{shown} seems to hold a secret with a slash in it; use another name")
    return path
