"""Built models on disk: one folder each, built once however many processes ask, and verified on every load."""

import hashlib
import json
import re
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from erstwhile.errors import ModelError
from erstwhile.models.catalogue import Source

FORMAT = 4  # Raise it when graphs are built differently.
GRAPH, TABLE = "model.onnx", "table.bin"
"""The table of token vectors is a file of its own, which onnxruntime maps instead of reading."""
MANIFEST = "manifest.json"
LOCK_SECONDS = 900


@dataclass(frozen=True)
class Manifest:
    """What a cached model is. Written last, so that its presence means a finished build."""

    fingerprint: str
    usage: dict[str, str]
    centres: list[list[float]]
    max_tokens: int
    precision: str
    error: float
    checksums: dict[str, int] = field(default_factory=dict)


def folder_for(source: Source, cache: Path) -> Path:
    """Where the build of this source is kept."""
    try:
        key = hashlib.sha256(ascii((FORMAT, "encoder", source.identity())).encode()).hexdigest()[:12]
    except OSError as error:
        raise ModelError(f"cannot read the model {source.name}: {error}") from error
    return cache / "models" / f"{re.sub(r'[^A-Za-z0-9._-]', '_', source.short_name)[:80]}-{key}"


def finished(folder: Path) -> bool:
    """Whether a build was ever completed in the folder."""
    try:
        return (folder / MANIFEST).exists()
    except OSError:
        return False


def verified(folder: Path) -> Manifest | None:
    """The folder's manifest, or None if anything in it is missing or damaged."""
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
        if fields["checksum"] != _seal(fields["model"]):
            return None
        manifest = Manifest(**fields["model"])
        return manifest if all(_checksum(folder / name) == crc for name, crc in manifest.checksums.items()) else None
    except (OSError, ValueError, TypeError, KeyError):
        return None


def ensure(source: Source, folder: Path, fetch: Callable[[], dict[str, Path]]) -> Manifest:
    """The manifest of a sound build in `folder`, building it from the files that `fetch` returns if need be."""
    if manifest := verified(folder):
        return manifest
    from filelock import FileLock, Timeout

    # Outside the lock: with no network, competing processes should fail together, not one after another.
    files = fetch()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock", timeout=LOCK_SECONDS):
            return verified(folder) or _build_into(folder, source, files)
    except Timeout as error:
        raise ModelError(f"another process is still building {source.name} in {folder}; stop it or wait") from error
    except OSError as error:
        raise ModelError(f"cannot write {folder}: {error}. Set ERSTWHILE_CACHE to a writable folder") from error


def _build_into(folder: Path, source: Source, files: dict[str, Path]) -> Manifest:
    from erstwhile.models.worker import build_apart

    manifest, contents = build_apart(source, files)
    manifest = replace(manifest, checksums={name: zlib.crc32(content) for name, content in contents.items()})
    contents[MANIFEST] = json.dumps({"model": asdict(manifest), "checksum": _seal(asdict(manifest))}).encode()
    for name, content in contents.items():
        partial = folder / f"{name}.partial"
        partial.write_bytes(content)
        partial.replace(folder / name)
    return manifest


def _seal(fields: object) -> int:
    return zlib.crc32(json.dumps(fields, sort_keys=True).encode())


def _checksum(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            crc = zlib.crc32(chunk, crc)
    return crc
