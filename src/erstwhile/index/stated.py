"""Links that a caller states: `supersedes=` and `caused_by=`."""

from erstwhile.errors import InputError, NotFoundError
from erstwhile.index.drafts import Draft
from erstwhile.index.engine import Engine
from erstwhile.index.ids import CHAT
from erstwhile.store import corrections, links, records, scopes
from erstwhile.store.links import Link
from erstwhile.store.records import Row
from erstwhile.types import Source

Target = tuple[str, Row]
"""The kind of link asked for, and the record at its earlier end."""


def targets(engine: Engine, draft: Draft) -> list[Target]:
    """The records that a draft links to, by id or else by `ref`. One that is missing or elsewhere is an error.

    A record that has been corrected stands for its correction.
    """
    found = []
    scope = draft.row.scope
    for kind, names in ((links.SUPERSEDES, draft.supersedes), (links.CAUSED_BY, draft.caused_by)):
        for name in names:
            row = engine.find(name, field=kind) or records.by_ref(engine.store, name, scope)
            if row is None or not scopes.sees(scope, row.scope):
                raise NotFoundError(kind, f"there is no record {name!r:.80} in this scope")
            if row.scope != scope:
                raise InputError(kind, f"{name} is in another scope ({row.scope or 'the root'}); links stay in one")
            found.append((kind, corrections.latest(engine.store, row)))
    return found


def makes_cycle(engine: Engine, later: int, earlier: int, kind: str) -> bool:
    """Whether a link would be new, and the record numbered `later` already comes before `earlier`."""
    stored = links.get(engine.store, later, earlier, kind)
    return (stored is None or stored.review == links.UNDONE) and links.leads_to(engine.store, later, earlier, kind)


def refuse_cycle(engine: Engine, later: int, target: Target) -> None:
    """Raise if a link from the record numbered `later` to the target would make a cycle."""
    kind, earlier = target
    if makes_cycle(engine, later, earlier.n, kind):
        raise InputError(kind, f"a link to {earlier.id} would make a cycle")


def link_to(later: Row, target: Target, effective: int, basis: str = links.STATED, confidence: float = 1.0) -> Link:
    """The link from `later` to a target. A weaker source disputes what it would have superseded."""
    kind, earlier = target
    # A customer speaks for themselves, but cannot talk an application out of what it has verified.
    is_overruled = later.origin == CHAT and earlier.source == Source.VERIFIED
    if kind == links.SUPERSEDES and (is_overruled or Source(later.source).authority < Source(earlier.source).authority):
        kind = links.DISPUTES
    return Link(later.n, earlier.n, kind, basis, max(later.at, earlier.at), effective, confidence)
