"""Work through what was written since last time: notice replacements and causes, and retire lapsed beliefs.

Every step commits with its bookmark, so a run can be stopped at any moment and another can run beside it.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from erstwhile.errors import ModelError
from erstwhile.index.backlog import catch_up
from erstwhile.index.engine import Engine
from erstwhile.index.rebuild import reindex
from erstwhile.knowledge import claims, unread
from erstwhile.knowledge.explanations import noticed_causes
from erstwhile.knowledge.retirement import retire_lapsed
from erstwhile.language.fields import whole_number
from erstwhile.store import ledger, links, records
from erstwhile.store.records import Row
from erstwhile.types import Progress, When, present
from erstwhile.versions import noticing, pairs, partners

LEAST_BUDGET, MOST_BUDGET = 40, 5_000
"""By default a run judges as many pairs as its new records added, within these bounds: it costs what the news does."""
MOST_SEARCHES = 30_000
"""New records that look for partners in one run, unless the budget is larger still."""

_AT_ONCE = 500


@dataclass
class Consolidation:
    """What one run did. `qualifying` pairs were worth judging: `probed` were, and `left` wait for the next run."""

    examined: int = 0
    """New records read."""
    passed_over: int = 0
    """Records in a very large backlog that did not look for what they replace. Later ones can still replace them."""
    qualifying: int = 0
    probed: int = 0
    left: int = 0
    superseded: int = 0
    disputed: int = 0
    causes: int = 0
    retired: int = 0
    claims: int = 0
    """Beliefs that the language model, if `claims` is switched on, drew from records."""
    seconds: float = 0.0
    notices: list[str] = field(default_factory=list)


def consolidate(engine: Engine, *, budget: int | None, now: When | None, progress: Progress | None) -> Consolidation:
    """See `Memory.consolidate`. `now` decides only which beliefs have lapsed."""
    most = None if budget is None else whole_number("budget", budget, 0, 10**9)
    moment = present() if now is None else engine.instant("now", now)
    report, started = Consolidation(), time.monotonic()
    if "noticed" not in engine.off:
        reindex(engine, progress=progress)
        try:
            ledger.adopt_reader(engine.store, pairs.reader_for(engine).fingerprint)
            before = ledger.waiting(engine.store)
            _examine(engine, report, max(MOST_SEARCHES, most or 0), progress)
            default = min(max(ledger.waiting(engine.store) - before, LEAST_BUDGET), MOST_BUDGET)
            _judge(engine, report, default if most is None else most, progress)
        except ModelError as error:
            report.notices.append(f"no changes were looked for: {error}")
    unread.catch_up(engine, MOST_BUDGET if most is None else most)
    if "claims" in engine.settings.llm_features and "claims" not in engine.off and (llm := engine.models.llm()):
        report.claims = claims.extract(engine, llm, report.notices)
    report.retired = retire_lapsed(engine, moment)
    report.seconds = round(time.monotonic() - started, 3)
    return report


def _examine(engine: Engine, report: Consolidation, searches: int, progress: Progress | None) -> None:
    """Queue the pairs that new records form, and link the causes that they explain."""
    store = engine.store
    reached = ledger.bookmark(store, ledger.PAIRING)
    total, last = ledger.unread(store, reached)
    if not total:
        return
    catch_up(engine, progress=progress)
    engine.encoder()  # pairs are found by their vectors
    searched = 0
    while reached < last:
        with store.reading():
            rows = [row for row in records.after_number(store, reached, _AT_ONCE) if row.n <= last]
            report.examined += len(rows)
            retired = records.retired(store, None, [row.n for row in rows])
            seekers = live = [row for row in rows if row.n not in retired]
            if total > searches:  # spread them over the backlog; what one stretch does not use, the next may
                seekers, surplus = partners.newsiest(engine, live, searches * report.examined // total - searched)
                searched += len(seekers)
                report.passed_over += surplus
            finders = ((partners.Finder(engine, scope), some) for scope, some in _by_scope(seekers))
            suspects = [suspect for finder, some in finders for suspect in finder.suspects(some)]
            causes = [link for scope, some in _by_scope(live) for link in noticed_causes(engine, scope, some)]
        reached = rows[-1].n if rows else last
        with store.writing():
            ledger.enqueue(store, suspects)
            report.causes += noticing.save(engine, causes).total()
            ledger.set_bookmark(store, ledger.PAIRING, reached)
        if progress:
            progress(report.examined, total)


def _by_scope(rows: Sequence[Row]) -> Iterable[tuple[str, list[Row]]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.scope].append(row)
    return grouped.items()


def _judge(engine: Engine, report: Consolidation, budget: int, progress: Progress | None) -> None:
    judged = noticing.judge(engine, budget, progress)
    report.probed, report.left = judged.probed, ledger.waiting(engine.store)
    report.qualifying = report.probed + report.left
    report.superseded, report.disputed = judged.linked[links.SUPERSEDES], judged.linked[links.DISPUTES]
