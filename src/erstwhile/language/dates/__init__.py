"""Dates in English text: those it mentions, events that a question is anchored on, and when a reminder is due."""

from erstwhile.language.dates.anchors import find_anchor
from erstwhile.language.dates.due import Due, find_due, parse_due
from erstwhile.language.dates.mentions import Mention, find_dates
from erstwhile.language.dates.recurrence import next_occurrence
from erstwhile.language.dates.windows import Anchor

__all__ = ["Anchor", "Due", "Mention", "find_anchor", "find_dates", "find_due", "next_occurrence", "parse_due"]
