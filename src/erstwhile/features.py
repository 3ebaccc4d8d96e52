"""The name of everything that `off=` and `ERSTWHILE_OFF` can switch off."""

import os
from collections.abc import Iterable

from erstwhile.errors import InputError

PATHS = ("keyword", "semantic", "timeline", "as_of", "associate", "graph", "causal")
SIGNALS = ("neighbours", "speaker", "tokens", "priors", "exchanges")
LLM_FEATURES = ("hyde", "claims")
"""Off unless `Settings.llm_features` names them, because they send text to the LLM unasked."""
STAGES = ("ranking", "reader", "history_rule", "noticed", "agenda", *LLM_FEATURES, "promises", "auto_priorities")
BLOCKS = (
    *("memories", "priorities", "intentions", "handover", "operator_words", "own_record", "profile"),
    *("fixes", "edit_notes", "reply_check", "tracing"),
)
FEATURES = PATHS + SIGNALS + STAGES + BLOCKS


def names(field: str, given: str | Iterable[str], allowed: tuple[str, ...]) -> frozenset[str]:
    """A list of names, or one text of them with commas between, checked against `allowed`."""
    if not isinstance(given, Iterable):
        raise InputError(field, f"expected names from {', '.join(allowed)}, not {type(given).__name__}")
    listed = given.replace(",", " ").split() if isinstance(given, str) else list(given)
    for name in listed:
        if name not in allowed:
            raise InputError(field, f"{name!r} is not one of {', '.join(allowed)}")
    return frozenset(listed)


def switched_off(off: str | Iterable[str] | None) -> frozenset[str]:
    """The features that the caller and the environment switch off between them."""
    return names("off", off or (), FEATURES) | names("ERSTWHILE_OFF", os.environ.get("ERSTWHILE_OFF", ""), FEATURES)
