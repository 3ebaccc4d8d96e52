"""Choose the memories that bear on a prompt."""

from collections.abc import Callable

from erstwhile.index.engine import Engine
from erstwhile.language.prompts import Gist
from erstwhile.recall import pipeline
from erstwhile.recall.query import Query
from erstwhile.recall.results import Hit, Verdict
from erstwhile.store.protocol import View


def choose(engine: Engine, view: View, gist: Gist, in_view: Callable[[Hit], bool], notices: list[str]) -> list[Hit]:
    """The best hit, unless the search found nothing."""
    if not gist.parts:
        return []
    found = pipeline.recall(engine, Query(gist.parts[0], view, history=False))
    notices += found.notices
    return [] if found.verdict == Verdict.NOTHING else [hit for hit in found.hits if not in_view(hit)][:1]
