"""One open store with the settings and models that go with it: what every feature works on."""

import copy
import logging
from collections.abc import Callable
from typing import Any

from erstwhile.errors import InputError, MaskError, ModelError, NotFoundError, ScopeError
from erstwhile.language.fields import MAX_TEXT, checked_text, label, masked_name, masked_text, scope_path, storable
from erstwhile.language.instants import parse_time
from erstwhile.language.secrets import MASK
from erstwhile.language.secrets.masker import Masker
from erstwhile.models import Encoder, Models
from erstwhile.models.catalogue import ENGLISH_ENCODER
from erstwhile.settings import Settings
from erstwhile.store import derived, records, scopes, state
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.types import to_micros

log = logging.getLogger("erstwhile")

ENCODER_NAME, ENCODER_FINGERPRINT = "encoder", "encoder_fingerprint"
ENCODER_CHOSEN = "encoder_chosen"
_OTHER_VECTORS = "other_vectors"


class Engine:
    """Shared by all threads. Features add to `guards` and `listeners` to take part in writes."""

    def __init__(self, store: Store, settings: Settings, off: frozenset[str]) -> None:
        self.store = store
        self.settings = settings
        self.off = off
        self.models = Models(settings)
        self.masker = settings.masker()
        """The application's own masking. Whatever a caller wants stored goes through it, after the built-in rules."""
        self.guards: list[Callable[[Row], None]] = []
        """Each may refuse a row, before it is written, by raising `InputError`."""
        self.listeners: list[Callable[[Row], None]] = []
        """Each is told of a new live record inside the transaction that writes it."""
        self.caches: dict[str, Any] = {}
        """Room for a feature to keep something between calls, under its own name."""
        self.rebuild_needed: Callable[[], None] = lambda: None
        """Called when derived data is found to be outdated."""
        self.bound = ""
        """The scope that no call may reach out of. Every scope that a caller gives goes through `scope`."""
        self._warned: set[str] = set()

    def within(self, scope: object) -> "Engine":
        """The same store and models, bound to a scope."""
        if not scope_path(scope):
            raise InputError("scope", f"{scope!r} names no scope; give a path such as users/ada")
        bound = copy.copy(self)
        bound.bound = self.scope(scope)
        return bound

    def unbound(self) -> "Engine":
        """The same store and models, for erstwhile's own work on every scope."""
        free = copy.copy(self)
        free.bound = ""
        return free

    def premasked(self) -> "Engine":
        """The same, for a writer that has applied `masker` itself. A function's second pass may not be harmless."""
        plain = copy.copy(self)
        plain.masker = Masker()
        return plain

    def masked_text(self, field: str, value: object, limit: int = MAX_TEXT) -> str:
        """A caller's text, checked and with all masking done."""
        text = masked_text(field, value, limit)
        if not self.masker:
            return text
        if not (text := storable(self.masker(text))).strip():
            raise MaskError(f"mask: nothing is left of the {field}, so it was not stored")
        return checked_text(field, text)

    def speaker(self, given: object) -> str | None:
        """A speaker as stored. Unlike other names it says who someone is, so the application's masking covers it."""
        name = label("speaker", given)
        if not (name and self.masker):
            return name
        return masked_name("speaker", name, MAX_TEXT, lambda text: self.masker(text).strip() or MASK)

    def scope(self, given: object, field: str = "scope") -> str:
        """A caller's scope as a path. None stands for the bound scope, and one outside that is refused."""
        path = scope_path(given, field) or self.bound
        # Masking can change, and a scope that is stored keeps its name.
        is_masked = isinstance(given, str) and given not in ("", path) and given == storable(given)
        if is_masked and records.page(self.store, scopes.at_or_under(str(given)), 1):
            path = str(given)
        if not scopes.contains(self.bound, path):
            raise ScopeError(field, f"{path!r:.80} is outside {self.bound}")
        return path

    def require_own(self, scope: str, id: str, field: str = "id") -> None:
        """Refuse to change something that was written above the bound scope, since its siblings see that too."""
        if not scopes.contains(self.bound, scope):
            raise ScopeError(field, f"{id} is shared with other scopes: {self.bound} can read it but not change it")

    def now(self) -> int:
        """The present by the store's clock, which does not go back when the system's does."""
        return self.store.clock.now()

    def instant(self, field: str, value: object) -> int:
        """A caller's time in microseconds."""
        return to_micros(parse_time(value, field=field, zone=self.settings.zone, order=self.settings.date_order))

    def optional_instant(self, field: str, value: object) -> int | None:
        """`instant`, for an argument that may be None."""
        return None if value is None else self.instant(field, value)

    def find(self, id: object, scope: str = "", field: str = "id") -> Row | None:
        """The record with this id, if a read in `scope` sees it."""
        wanted = checked_text(field, id, 1_000)
        row = records.by_ids(self.store, [wanted]).get(wanted)
        return row if row and scopes.sees(scope or self.bound, row.scope) else None

    def require(self, id: object, scope: str = "", field: str = "id") -> Row:
        """`find`, where a missing record is an error."""
        if row := self.find(id, scope, field):
            return row
        raise NotFoundError(field, f"there is no record {id!r:.80}")

    def wanted_encoder(self) -> Encoder:
        """The configured encoder, else the store's, else the default. `ModelError` says why there is none."""
        if {"semantic", "tokens"} <= self.off:
            raise ModelError("semantic and tokens are switched off")
        try:
            return self.models.encoder(self.settings.encoder or state.setting(self.store, ENCODER_NAME))
        except InputError as error:
            raise ModelError(str(error)) from error

    def encoder(self) -> Encoder:
        """`wanted_encoder`, as long as the store holds no vectors from another."""
        encoder = self.wanted_encoder()
        if not self._is_comparable(encoder):
            self.caches[_OTHER_VECTORS] = True
            self.rebuild_needed()
            raise ModelError(f"the store has vectors from another encoder than {encoder.name}, until they are rebuilt")
        return encoder

    @property
    def saw_other_vectors(self) -> bool:
        """Whether `encoder` has found vectors from another encoder."""
        return _OTHER_VECTORS in self.caches

    def adopt(self, encoder: Encoder) -> bool:
        """Inside a write: record the store's encoder if it has none, and say whether it is this one."""
        if state.setting(self.store, ENCODER_FINGERPRINT) is None:
            self.record(encoder)
        return self._is_comparable(encoder)

    def record(self, encoder: Encoder) -> None:
        """Inside a write: note the encoder as the store's."""
        state.save_setting(self.store, ENCODER_NAME, encoder.name)
        state.save_setting(self.store, ENCODER_FINGERPRINT, encoder.fingerprint)
        state.save_setting(self.store, ENCODER_CHOSEN, encoder.name)

    def has_former_default(self) -> bool:
        """Whether the store has the first release's encoder, and nobody chose it."""
        recorded = state.setting(self.store, ENCODER_NAME)
        unchosen = not self.settings.encoder and state.setting(self.store, ENCODER_CHOSEN) != recorded
        return recorded == ENGLISH_ENCODER and unchosen

    def _is_comparable(self, encoder: Encoder) -> bool:
        recorded = state.setting(self.store, ENCODER_FINGERPRINT)
        return recorded in (None, encoder.fingerprint) and not derived.version(self.store).vectors

    def warn_once(self, message: str) -> None:
        """Log a warning, unless this engine already has."""
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s", message)
