"""Say what is wrong with a store and with the models that it needs, and mend what can be mended."""

import stat
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from erstwhile import features
from erstwhile.agenda import queue
from erstwhile.errors import ModelError, StoreError
from erstwhile.index import rebuild
from erstwhile.index.backlog import catch_up
from erstwhile.index.engine import ENCODER_NAME, Engine
from erstwhile.ingest import format_1, spool
from erstwhile.models import Models
from erstwhile.settings import Settings
from erstwhile.store import Location, erasure, imports, inspection, journal, open_store, passages, records, state
from erstwhile.types import Progress, from_micros, present
from erstwhile.upkeep import files
from erstwhile.upkeep.captured import drain
from erstwhile.upkeep.integrity import Faults, examine
from erstwhile.upkeep.salvage import Salvaged, salvage

OK, NOTE, DAMAGE = "ok", "note", "damage"
_REPAIR = "`erstwhile doctor --repair`"
_PATIENCE = 15
_CLOCK_SLACK = 60_000_000
"""Microseconds by which the clocks of machines that share a store may differ unremarked."""
_NOT_FOR_SALVAGE = ("newer erstwhile", "is a folder", "disk is full", "read-only", "unable to open", "for too long")


@dataclass(frozen=True)
class Finding:
    """One check. `status` is `ok`, `note` for what is merely not set up or behind, or `damage`."""

    name: str
    status: str
    detail: str


@dataclass
class Checkup:
    """How a store stands after any `repairs`."""

    findings: list[Finding] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    salvaged: Salvaged | None = None

    @property
    def damaged(self) -> bool:
        """Whether any check found damage."""
        return any(finding.status == DAMAGE for finding in self.findings)


def doctor(
    location: Location = None,
    *,
    repair: bool = False,
    reembed: bool = False,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> Checkup:
    """Check the store at `location`, which is not created if it is absent.

    `repair` rebuilds derived data that is wrong, catches up vectors, finishes an interrupted `forget` and closes
    permissions. From a damaged file it salvages into a new one, and leaves the old as it is. `reembed` encodes every
    record again with the configured encoder.
    """
    settings, checkup, path = settings or Settings(), Checkup(), files.file_of(location)
    if path and not path.exists():
        checkup.findings.append(Finding("store", NOTE, f"there is none at {path} yet; the first write makes it"))
    else:
        sound = _check_store(location, settings, checkup, (repair, reembed), progress)
        if path and repair and not sound:
            _salvage(path, settings, checkup, progress)
        if path and path.is_file():
            checkup.findings.append(_permissions(path, checkup, repair and sound))
    checkup.findings += model_findings(settings)
    return checkup


def model_findings(settings: Settings) -> list[Finding]:
    """The state of each local model. None is damage: the store works without them, and they can be fetched again."""
    return [
        Finding(f"{one.role} model", OK if one.cached else NOTE, f"{one.name}: {one.state}; {one.detail}")
        for one in Models(settings).status()
    ]


def fetch_models(settings: Settings | None = None) -> None:
    """Fetch and build the encoder unless it is ready, or raise `ModelError` with the reason."""
    models = Models(settings or Settings(), patience=_PATIENCE)
    if not models.cached("encoder"):
        models.encoder()


def _check_store(
    location: Location, settings: Settings, checkup: Checkup, asked: tuple[bool, bool], progress: Progress | None
) -> bool:
    """Add the store's findings, and say whether there is nothing that a salvage could help with."""
    repair, reembed = asked
    try:
        with closing(open_store(location)) as store:
            engine = Engine(store, settings, features.switched_off(()))
            faults = examine(engine, progress)
            if (repair or reembed) and not faults.primary:
                faults = _mend(engine, faults, checkup.repairs, reembed, progress)
            checkup.findings += _findings(engine, faults)
            return not faults.primary
    except StoreError as error:
        checkup.findings.append(Finding("store", DAMAGE, str(error)))
        return any(reason in str(error) for reason in _NOT_FOR_SALVAGE)


def _mend(engine: Engine, faults: Faults, repairs: list[str], reembed: bool, progress: Progress | None) -> Faults:
    store = engine.store
    if faults.derived:
        with store.writing():
            state.advance(store, "records", inspection.numbers_behind(store))
            journal.mend(store)
        repairs.append(f"rebuilt the indexes of {rebuild.repair(engine, progress):,} records")
        queue.rebuild(engine)
    if reembed:
        rebuild.adopt_encoder(engine, afresh=True)
    drain(engine)
    with suppress(ModelError):  # the findings say why
        if count := catch_up(engine, progress=progress):
            repairs.append(f"{'encoded' if reembed else 'caught up the vectors of'} {count:,} records")
    if faults.derived or reembed:
        faults = examine(engine, progress)
    if _clock_ahead(engine):
        with store.writing():
            store.clock.reset()
        repairs.append("set the store's clock back to the system's")
    if erasure.is_unscrubbed(store):
        erasure.scrub(store)
        repairs.append("wiped what an interrupted forget had left")
    return faults


def _findings(engine: Engine, faults: Faults) -> Iterator[Finding]:
    store = engine.store
    if faults.primary:
        remedy = f"{_REPAIR} salvages what it can" if files.file_of(store.location) else "restore a backup"
        yield Finding("store", DAMAGE, f"{store.location}: {'; '.join(faults.primary[:3])}; {remedy}")
        return
    yield Finding("store", OK, f"{store.location}: {faults.records:,} records, each as it was written")
    if faults.derived:
        yield Finding("indexes", DAMAGE, f"{'; '.join(faults.derived)}; {_REPAIR} rebuilds them")
    else:
        yield Finding("indexes", OK, "they agree with the records")
    if erasure.is_unscrubbed(store):
        yield Finding("forgetting", NOTE, f"a forget was interrupted before it had wiped free space; {_REPAIR} does")
    if ahead := _clock_ahead(engine):
        advice = f"if the system's clock is right, {_REPAIR} sets the store's by it"
        yield Finding("clock", NOTE, f"the last change is dated {ahead}; {advice}")
    if shared := format_1.count_in_root(store):
        told = f"{shared:,} records that an earlier release imported lie in the root, where every project sees them"
        yield Finding("scopes", NOTE, f'{told}; "Scopes" in docs/importing.md says how to move them')
    yield _encoder(engine)
    yield _lag(engine)


def _clock_ahead(engine: Engine) -> str | None:
    last = engine.store.clock.last_change()
    return from_micros(last).isoformat(timespec="minutes") if last > present() + _CLOCK_SLACK else None


def _encoder(engine: Engine) -> Finding:
    recorded, configured = state.setting(engine.store, ENCODER_NAME), engine.settings.encoder
    if recorded is None:
        return Finding("encoder", OK, "the store has no vectors yet, and will take the configured one")
    if engine.models.cached("encoder", configured or recorded):
        try:
            engine.encoder()
        except ModelError as error:
            return Finding("encoder", NOTE, str(error))
    elif configured not in (None, recorded):
        advice = "they are made again once it has been fetched"
        return Finding("encoder", NOTE, f"the vectors come from {recorded}, but {configured} is configured; {advice}")
    return Finding("encoder", OK, f"the vectors come from {recorded}")


def _lag(engine: Engine) -> Finding:
    behind = []
    if outdated := records.count_through(engine.store, rebuild.outdated_through(engine.store)):
        behind.append(f"{outdated:,} records are still to be indexed again; any use does so, and {_REPAIR} at once")
    if waiting := passages.count_unencoded(engine.store):
        behind.append(f"{waiting:,} records have no vectors yet; {_REPAIR} encodes them")
    if seconds := imports.seconds_behind(engine.store):
        behind.append(f"a transcript went on for {seconds:,.0f} s after its last import; `erstwhile ingest` reads it")
    return Finding("lag", NOTE, "; ".join(behind)) if behind else Finding("lag", OK, "none")


def _permissions(path: Path, checkup: Checkup, repair: bool) -> Finding:
    if repair and (exposed := _exposed(path)):
        for one in exposed:
            with suppress(OSError):  # it is another user's, which the finding then shows
                one.chmod(stat.S_IMODE(one.stat().st_mode) & stat.S_IRWXU)
        checkup.repairs += [f"closed {one} to other users" for one in exposed if one not in _exposed(path)]
    if exposed := _exposed(path):
        return Finding("permissions", NOTE, f"other users can open {exposed[0]}; {_REPAIR} closes it")
    return Finding("permissions", OK, "only its owner can open the store")


def _exposed(path: Path) -> list[Path]:
    exposed = []
    for one in (path, *(Path(f"{path}{ending}") for ending in files.SIDE_FILES), spool.folder(str(path))):
        with suppress(OSError):
            exposed += [one] if one.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) else []
    return exposed


def _salvage(path: Path, settings: Settings, checkup: Checkup, progress: Progress | None) -> None:
    try:
        checkup.salvaged = saved = salvage(path, settings, progress)
    except (StoreError, OSError) as error:
        checkup.findings.append(Finding("salvage", DAMAGE, str(error)))
        return
    losses = {
        f"{saved.altered:,} had changed, and are kept as found under new ids": saved.altered,
        f"{saved.unreadable:,} rows were unreadable or belonged to lost records": saved.unreadable,
        f"rows may be missing from {', '.join(saved.broken_tables)}": saved.broken_tables,
    }
    told = [f"salvaged {saved.records:,} records into {saved.path}", *(text for text, any in losses.items() if any)]
    checkup.repairs.append("; ".join(told))
    swap = f"run `erstwhile backup --restore {saved.path} --db {path}`"
    checkup.findings.append(Finding("salvage", NOTE, f"the damaged file is untouched; to go on, {swap}"))
