"""Hands out models, loading each once per process."""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from erstwhile.children import at_fork
from erstwhile.errors import InputError, ModelError
from erstwhile.models import cache, reading
from erstwhile.models.catalogue import TOKENIZER, Source, locate
from erstwhile.models.encoder import Encoder
from erstwhile.models.fetch import Progress, fetch
from erstwhile.models.llm import Llm
from erstwhile.models.runtime import Runtime
from erstwhile.models.splitting import PIECES, load_splitter
from erstwhile.models.usage import Usage
from erstwhile.settings import DEFAULT_ENCODER, Settings

RETRY_SECONDS = 60.0
ADAPTER = Path(__file__).with_name("adapter.npz")
"""By encoder's fingerprint. `training/adapter.py` makes it."""
ROLES = ("encoder", "reranker")


@dataclass(frozen=True)
class ModelStatus:
    """One model's state: `ready`, `absent` (fetched or built on first use), `damaged` or `misconfigured`."""

    role: str
    name: str
    state: str
    detail: str

    @property
    def cached(self) -> bool:
        """Whether loading needs no download or build."""
        return self.state == "ready"


@dataclass
class _Slot:
    """What this process knows of one cached model. A failure is kept as its time and message."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    model: Encoder | None = None
    failures: dict[tuple[bool, float], tuple[float, str]] = field(default_factory=dict)


_slots: dict[Path, _Slot] = {}
# A model that another thread was loading at a fork is never finished in the child.
at_fork(in_child=lambda: _slots.update({folder: _Slot(model=slot.model) for folder, slot in _slots.items()}))


class Models:
    """The models that `settings` names. Each getter raises `ModelError`, with the remedy, if it cannot deliver.

    `progress(name, received, total)` replaces the download bar on standard error. `patience` is how many seconds
    the hub has to answer before the machine counts as offline.
    """

    def __init__(self, settings: Settings, progress: Progress | None = None, *, patience: float = 1.5) -> None:
        self._settings = settings
        self._progress = progress
        self._patience = patience
        self._held: dict[str, Encoder] = {}
        self._llm: Llm | None = None

    def encoder(self, name: str | None = None) -> Encoder:
        """The encoder of that name or folder; by default the configured one."""
        name = name or self._name
        if name not in self._held:
            source = locate(name, self._settings)
            self._held[name] = self._shared(source, cache.folder_for(source, self._settings.cache))
        return self._held[name]

    def reranker(self) -> reading.Reader:
        """The reader, which ships with the package."""
        return reading.shipped()

    def personal(self) -> reading.Reader:
        """The personal reader, which does too."""
        return reading.personal()

    def llm(self) -> Llm | None:
        """The configured language model, if any. Nothing is contacted until it is asked something."""
        settings = self._settings
        if settings.llm_url and self._llm is None:  # kept, because it learns what its endpoint accepts
            self._llm = Llm(
                settings.llm_url,
                model=settings.llm_model,
                key=settings.llm_key,
                timeout=settings.llm_timeout,
                masker=settings.masker(),
            )
        return self._llm

    def cached(self, which: str, name: str | None = None) -> bool:
        """Whether "encoder" or "reranker" loads with no download or build. `name` picks another encoder."""
        if which not in ROLES:
            raise InputError("which", f"{which!r} is not one of {', '.join(ROLES)}")
        if which == "reranker":
            return _reader_status().cached
        name = name or self._name
        if name in self._held:
            return True
        try:
            folder = cache.folder_for(locate(name, self._settings), self._settings.cache)
        except ModelError:
            return False
        return _slots.get(folder, _Slot()).model is not None or cache.verified(folder) is not None

    def status(self) -> list[ModelStatus]:
        """The state on disk of each local model. Nothing is fetched, built or loaded."""
        return [ModelStatus("encoder", *self._encoder_status()), _reader_status()]

    @property
    def _name(self) -> str:
        return self._settings.encoder or DEFAULT_ENCODER

    def _encoder_status(self) -> tuple[str, str, str]:
        try:
            source = locate(self._name, self._settings)
            folder = cache.folder_for(source, self._settings.cache)
        except ModelError as error:
            return self._name, "misconfigured", str(error)
        if manifest := cache.verified(folder):
            return source.name, "ready", f"{manifest.precision}, in {folder}"
        if cache.finished(folder):
            return source.name, "damaged", f"{folder} will be rebuilt on next use"
        if source.folder:
            return source.name, "absent", f"built from {source.folder} on first use"
        detail = "not fetched while offline mode is on" if self._settings.offline else "fetched on first use"
        return source.name, "absent", detail

    def _shared(self, source: Source, folder: Path) -> Encoder:
        slot = _slots.setdefault(folder, _Slot())
        attempt = (self._settings.offline, self._patience)  # Failing offline says nothing about trying online.
        with slot.lock:
            if slot.model is not None:
                return slot.model
            if failure := slot.failures.get(attempt):
                failed_at, message = failure
                if time.monotonic() - failed_at < RETRY_SECONDS:
                    raise ModelError(message)
            try:
                slot.model = self._load(source, folder)
            except ModelError as error:
                slot.failures[attempt] = (time.monotonic(), str(error))
                raise
            return slot.model

    def _load(self, source: Source, folder: Path) -> Encoder:
        manifest = cache.ensure(source, folder, lambda: fetch(source, self._settings, self._progress, self._patience))
        try:
            split = load_splitter(folder / (PIECES if PIECES in manifest.checksums else TOKENIZER), manifest.max_tokens)
            runtime = Runtime(folder / cache.GRAPH)
        except Exception as error:  # onnxruntime's errors share no base class.
            raise ModelError(f"the model {source.name} cannot be loaded: {error}. Delete {folder}") from error
        with np.load(ADAPTER) as adapters:
            adapter = adapters[manifest.fingerprint].astype(np.float32) if manifest.fingerprint in adapters else None
        usage, centres = Usage(**manifest.usage), np.array(manifest.centres, np.float32)
        return Encoder(source.name, manifest.fingerprint, usage, runtime, split, centres, adapter)


def _reader_status() -> ModelStatus:
    if all(map(reading.is_whole, (reading.FOLDER, reading.PERSONAL))):
        return ModelStatus("reranker", "reader", "ready", f"int8, in {reading.FOLDER}")
    return ModelStatus("reranker", "reader", "damaged", f"{reading.FOLDER} is not as shipped; install erstwhile again")
