"""An application's own masking, which follows the built-in rules. Hooks use this: standard library only."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

from erstwhile.errors import InputError, MaskError
from erstwhile.language.secrets.rule import MASK

Mask = str | re.Pattern[str] | Callable[[str], str]
"""A regular expression whose matches become `[secret]`, or a function from text to text."""
VARIABLE = "ERSTWHILE_MASK"
_FIELD_NAME = re.compile("[a-z_]+")


class Masker:
    """Applies masks in order. With none it changes nothing."""

    def __init__(self, masks: Iterable[Mask] = (), field: str = "mask") -> None:
        self._steps = [mask if callable(mask) else partial(_replaced, _compiled(field, mask)) for mask in masks]

    def __bool__(self) -> bool:
        return bool(self._steps)

    def __call__(self, text: str) -> str:
        """The masked text, or `MaskError`, which never quotes it."""
        for step in self._steps if text else ():
            name = getattr(step, "__name__", type(step).__name__)
            try:
                masked: object = step(text)
            except Exception as error:
                raise MaskError(f"mask: {name} raised {type(error).__name__}, so the text was not stored") from error
            if not isinstance(masked, str):
                raise MaskError(f"mask: {name} returned {type(masked).__name__}, not text, so nothing was stored")
            text = masked
        return text

    def data(self, value: Any, spared: Collection[str] = ()) -> Any:
        """JSON data with its texts and whole numbers masked, except texts under the `spared` keys.

        A key such as `first_name` is the name of a field, which programs rely on. Any other is masked too.
        """
        if not self._steps:
            return value
        if isinstance(value, dict):
            return {
                key if _FIELD_NAME.fullmatch(str(key)) else self(str(key)): (
                    item if key in spared and isinstance(item, str) else self.data(item, spared)
                )
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.data(item, spared) for item in value]
        if isinstance(value, str | int) and not isinstance(value, bool) and (masked := self(str(value))) != str(value):
            return masked
        return value


def listed(masks: Mask | Sequence[Mask] | None) -> tuple[Mask, ...]:
    """One mask, several or none, checked."""
    several = tuple(masks) if isinstance(masks, list | tuple) else () if masks is None else (masks,)
    return tuple(mask if callable(mask) else _compiled("mask", mask) for mask in several)


def from_environment() -> Masker:
    """The masker for the patterns in `ERSTWHILE_MASK`, one on each line."""
    return _from_lines(os.environ.get(VARIABLE, ""))


@lru_cache(maxsize=1)
def _from_lines(lines: str) -> Masker:
    return Masker([line for line in lines.splitlines() if line.strip()], VARIABLE)


def _compiled(field: str, mask: object) -> re.Pattern[str]:
    if not isinstance(mask, str | re.Pattern) or not isinstance(getattr(mask, "pattern", mask), str):
        raise InputError(field, f"expected a regular expression for text or a function, not {type(mask).__name__}")
    try:
        return re.compile(mask)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(field, f"{mask!r:.80} is not a regular expression: {error}") from None


def _replaced(pattern: re.Pattern[str], text: str) -> str:
    """An empty match is left, and so is one inside a mask: masking a masked text changes nothing."""

    def replacement(match: re.Match[str]) -> str:
        is_in_mask = MASK in text[max(0, match.end() - len(MASK)) : match.start() + len(MASK)]
        return match[0] if is_in_mask or not match[0] else MASK

    return pattern.sub(replacement, text)
