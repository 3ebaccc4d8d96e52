"""Signals that set candidates against each other. Most changes are never linked, so the newest must win here.

The first statement of a setting names it plainly and matches best. The change that holds now is in other words.
"""

import numpy as np

from erstwhile.context.signals import Column, Table, unit_rows

_UNRELATED = 0.15
_SHARPNESS = 10
_RERANKER_FLOOR = -11.6


def with_reranker(table: Table, logits: Column) -> Table:
    """The signals with what the cross-encoder made of the candidates. An order scores close to its floor."""
    return compared(table | {"reranker": np.log1p(np.maximum(logits - _RERANKER_FLOOR, 0))})


def compared(table: Table) -> Table:
    """The signals with each candidate's place among the firm statements that resemble it."""
    day, firm, match, values = table["_day"], table["_firm"], table["_match"], unit_rows(table["_values"])
    later = table["_order"] > table["_order"][:, None]
    earlier = later.T
    rivalry = np.maximum(table["_unit"] @ table["_unit"].T - _UNRELATED, 0) * match * firm
    restating = rivalry * (values @ values.T) * (np.abs(day - day[:, None]) > 1)
    topical = match + 0.06 * table.get("reranker", 0) + 0.1 * table["shared_rarest"]
    weight = np.exp(_SHARPNESS * (topical - topical.max())) * firm
    weight /= weight.sum() + 1e-9
    return table | {
        "later_rivals": np.log1p(10 * (rivalry * later).sum(axis=1)),
        "earlier_rivals": np.log1p(10 * (rivalry * earlier).sum(axis=1)) * firm,
        "later_value": (restating * later).max(axis=1),
        "earlier_value": (restating * earlier).max(axis=1) * firm,
        "topic_after": later @ weight,
        "topic_before": earlier @ weight,
    }
