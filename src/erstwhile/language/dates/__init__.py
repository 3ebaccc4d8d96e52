"""Dates in English text: those it mentions, events that a question is anchored on, and when a reminder is due."""

from erstwhile.language.dates.mentions import Mention, find_dates

__all__ = ["Mention", "find_dates"]
