"""Whether a later statement makes an earlier one untrue. Recall, context and consolidation all ask here."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from erstwhile.errors import ModelError
from erstwhile.index.engine import Engine
from erstwhile.language.excerpts import Span
from erstwhile.language.lexicon import CUES
from erstwhile.language.terms import TOKEN, word
from erstwhile.models import Reader
from erstwhile.models.reader_input import Input
from erstwhile.store import facts, ledger, links, records
from erstwhile.store.ledger import Verdict
from erstwhile.store.outbox import Outbox
from erstwhile.types import DAY, Kind, present
from erstwhile.versions.statements import Statement, is_reply

POSSIBLE = 0.3
"""From this chance on the later statement leads, and the earlier is never shown without it."""
_KEPT_FOR = 30 * DAY
"""A verdict that was given with a question. Questions seldom recur, and each adds some."""
_OUTBOX = "verdicts"


class Pair(NamedTuple):
    """Two statements in world order."""

    earlier: Statement
    later: Statement


class Change(NamedTuple):
    """The chance that a pair's later statement ends the words at `span` of the earlier record."""

    pair: Pair
    chance: float
    span: Span


def reader_for(engine: Engine, *, personal: bool = False) -> Reader:
    """The reader, or the personal one. `ModelError` says why there is none."""
    if "reader" in engine.off:
        raise ModelError("the reader is switched off")
    return engine.models.personal() if personal else engine.models.reranker()


def may_end(engine: Engine, pair: Pair) -> bool:
    """What no reading overrules: scopes, documents and keyed facts stand apart, and an undone link stays undone."""
    old, new = pair.earlier.row, pair.later.row
    if old.scope != new.scope or Kind.DOC in (old.kind, new.kind) or repeats(pair):
        return False
    if facts.keys_of(engine.store, [old.n]):
        return False
    if pair.earlier.speaker != pair.later.speaker and not (is_reply(old) or is_reply(new)) and _of_self(pair):
        return False
    stored = (links.get(engine.store, new.n, old.n, kind) for kind in (links.SUPERSEDES, links.DISPUTES))
    return all(link is None or link.review != links.UNDONE for link in stored)


def repeats(pair: Pair) -> bool:
    """Whether both statements are in the same words."""
    return pair.earlier.turn.text.casefold() == pair.later.turn.text.casefold()


def _of_self(pair: Pair) -> bool:
    """What two named people each say of themselves are two facts."""
    named = all(statement.speaker != "user" for statement in pair)
    return named and all(CUES["me"].intersection(word(t).bare for t in TOKEN.findall(s.turn.text)) for s in pair)


def compare(engine: Engine, pairs: Sequence[Pair], question: str = "") -> list[Change]:
    """Read each pair, unless the ledger has this reader's verdict on the same words."""
    reader, outbox = reader_for(engine), _outbox(engine)
    inputs = [Input(later.turn, question, earlier.turn) for earlier, later in pairs]
    digests = [records.key_of(ascii((reader.fingerprint, item))) for item in inputs]
    known = {verdict.digest: verdict for verdict in outbox.waiting()}
    known |= ledger.verdicts(engine.store, digests) if digests else {}
    expires = present() + _KEPT_FOR if question else None
    unread = {digest: place for place, digest in enumerate(digests) if digest not in known}
    for (digest, place), output in zip(unread.items(), reader.read([inputs[n] for n in unread.values()]), strict=True):
        ends = pairs[place].later.row.n, pairs[place].earlier.row.n
        known[digest] = Verdict(digest, *ends, reader.fingerprint, output.chance("ends"), *output.statement(), expires)
        outbox.put(known[digest])
    return [
        Change(pair, verdict.chance, (offset + verdict.start, offset + verdict.stop))
        for pair, verdict in zip(pairs, map(known.__getitem__, digests), strict=True)
        for offset in [pair.earlier.span[0]]
    ]


def flush(engine: Engine) -> None:
    """Write the verdicts that wait."""
    _outbox(engine).flush(1)


def close(engine: Engine) -> None:
    """Write them if the store is free, and stop."""
    if _OUTBOX in engine.caches:
        _outbox(engine).close()


def _outbox(engine: Engine) -> Outbox[Verdict]:
    """A read never waits for a writer, so verdicts are queued."""
    if _OUTBOX not in engine.caches:
        engine.caches.setdefault(_OUTBOX, Outbox(engine.store, partial(ledger.save_verdicts, engine.store)))
    outbox: Outbox[Verdict] = engine.caches[_OUTBOX]
    return outbox
