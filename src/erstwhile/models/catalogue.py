"""Which encoders are known, and where the files of a named model are to be found."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from erstwhile.errors import ModelError
from erstwhile.settings import DEFAULT_ENCODER, Settings

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
"""The default of the first release."""
_PARAPHRASE_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {
    DEFAULT_ENCODER: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    ENGLISH_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    _PARAPHRASE_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
FINGERPRINTS = {DEFAULT_ENCODER: "ae6f20cc5dc4", ENGLISH_ENCODER: "53aa51172d14", _PARAPHRASE_ENCODER: "eaa086f0ffee"}
"""Of their weights."""
CONFIG, TOKENIZER, WEIGHTS = FILES = ("config.json", "tokenizer.json", "model.safetensors")
MODULES, POOLING, PROMPTS = USAGE_FILES = ("modules.json", "1_Pooling/config.json", "config_sentence_transformers.json")
"""Where sentence-transformers notes how a model is to be run."""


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

    def files(self) -> dict[str, Path]:
        """Those in its folder that a build reads."""
        paths = {name: self.folder / name for name in (*FILES, *USAGE_FILES) if self.folder}
        return {name: path for name, path in paths.items() if name in FILES or path.is_file()}

    def identity(self) -> str:
        """Text that changes when the source's files do, got without reading them."""
        if self.folder is None:
            return f"{self.name}@{self.revision}"
        files = [path.stat() for path in self.files().values()]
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
