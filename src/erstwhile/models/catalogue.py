"""Which encoders are known, and where the files of a named model are to be found."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from erstwhile.errors import ModelError
from erstwhile.settings import DEFAULT_ENCODER, Settings

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
STOCK_EXPORT = "Xenova/all-MiniLM-L6-v2"
REVISIONS = {
    DEFAULT_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    STOCK_EXPORT: "751bff37182d3f1213fa05d7196b954e230abad9",
}
FINGERPRINTS = {
    DEFAULT_ENCODER: "53aa51172d14",
    MULTILINGUAL_ENCODER: "eaa086f0ffee",
}
CONFIG, TOKENIZER, WEIGHTS = FILES = ("config.json", "tokenizer.json", "model.safetensors")


@dataclass(frozen=True)
class Source:
    """A model's name, and its folder unless it comes from the hub."""

    name: str
    folder: Path | None = None

    @property
    def short_name(self) -> str:
        """The name without its owner."""
        return _short(self.name)

    @property
    def revision(self) -> str:
        """The hub revision: pinned for known models."""
        return REVISIONS.get(self.name, "main")

    def identity(self) -> str:
        """Text that changes when the source's files do, got without reading them."""
        if self.folder is None:
            return f"{self.name}@{self.revision}"
        files = [(self.folder / name).stat() for name in FILES]
        return f"{self.folder} {[(file.st_size, file.st_mtime_ns) for file in files]}"


def fingerprint_of(weights: Path) -> str:
    """The start of the SHA-256 of a weights file."""
    with weights.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def locate(name: str, settings: Settings) -> Source:
    """Resolve a hub name, a folder's name or a folder's path. Folders win over the hub."""
    try:
        return _locate(name, settings)
    except (OSError, RuntimeError, ValueError) as error:  # RuntimeError: a home folder that cannot be determined
        raise ModelError(f"cannot look for the model {name!r}: {error}") from error


def _locate(name: str, settings: Settings) -> Source:
    if _is_path(name):
        folder = Path(name).expanduser().absolute()
        if missing := _missing(folder):
            raise ModelError(f"{folder} is not a model folder: it lacks {', '.join(missing)}")
        return Source(_full(folder.name), folder)
    name = _full(name)
    # A store passes back the folder's name, not the path that the user configured.
    chosen = settings.encoder
    if chosen and _is_path(chosen) and _full(Path(chosen).absolute().name) == name:
        return _locate(chosen, settings)
    if settings.models is None:
        return Source(name)
    if not settings.models.is_dir():
        raise ModelError(f"ERSTWHILE_MODELS names {settings.models}, which is not a folder")
    found = (folder.absolute() for folder in _layouts(settings.models, name) if not _missing(folder))
    return Source(name, next(found, None))


def _is_path(name: str) -> bool:
    if name in REVISIONS:
        return False
    return name.startswith((".", "~")) or Path(name).is_absolute() or (Path(name) / CONFIG).is_file()


def _missing(folder: Path) -> list[str]:
    return [name for name in FILES if not (folder / name).is_file()]


def _short(name: str) -> str:
    return name.rpartition("/")[2]


def _full(name: str) -> str:
    return next((known for known in REVISIONS if _short(known) == name), name)


def _layouts(root: Path, name: str) -> Iterator[Path]:
    """Where `git clone`, `hf download`, sentence-transformers and the hub's cache put a model."""
    for folder in (name, _short(name), name.replace("/", "--"), name.replace("/", "_")):
        yield root / folder
    if root.name == _short(name):
        yield root
    for cache in (root, root / "hub"):
        snapshots = cache / f"models--{name.replace('/', '--')}" / "snapshots"
        yield snapshots / REVISIONS.get(name, "main")
        yield from sorted(snapshots.glob("*"))
