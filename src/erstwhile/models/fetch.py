"""Download a model's files from the hub, giving up quickly when there is no network."""

import io
import json
import queue
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from erstwhile.errors import ModelError
from erstwhile.models.catalogue import FILES, FINGERPRINTS, USAGE_FILES, WEIGHTS, Source, fingerprint_of
from erstwhile.settings import Settings

_GO_ONLINE = "Unset ERSTWHILE_OFFLINE and HF_HUB_OFFLINE"

Progress = Callable[[str, int, int], None]
"""Called during the download of a model's weights with its name, the bytes received and the bytes expected."""


def fetch(source: Source, settings: Settings, progress: Progress | None, patience: float) -> dict[str, Path]:
    """The path of each file that a build needs, downloading those not yet on this machine."""
    if source.folder is not None:
        return source.files()
    if "/" not in source.name:
        raise unavailable(source, "no folder of that name is known", "Set ERSTWHILE_ENCODER to its path or hub name")
    wanted = FILES if source.name in FINGERPRINTS else (*FILES, *USAGE_FILES)
    present = {name: path for name in wanted if (path := _downloaded(source, name, settings))}
    files = {name: path for name, path in present.items() if _sound(source, name, path)}
    if files.keys() >= {*FILES} and (settings.offline or len(files) == len(wanted)):
        return files
    if settings.offline:
        raise unavailable(source, "offline mode is on and this machine has no sound copy", _GO_ONLINE)
    sizes = {name: _published_size(source, name, patience) for name in wanted if name not in files}
    if progress is None and WEIGHTS in sizes:
        megabytes = sum(filter(None, sizes.values())) / 1e6
        print(f"erstwhile: fetching {source.name} ({megabytes:.0f} MB, first use only)", file=sys.stderr)
    for name in sorted(sizes, key=lambda name: name == WEIGHTS):
        if name in FILES or sizes[name] is not None:
            shown = progress if name == WEIGHTS else lambda *_: None
            files[name] = download(source, name, settings, shown, name in present)
    return files


def download(
    source: Source, file: str, settings: Settings, progress: Progress | None = None, again: bool = False
) -> Path:
    """Download one file of a model, unless it is already here and not wanted `again`."""
    from huggingface_hub import hf_hub_download

    try:
        path = hf_hub_download(
            source.name,
            file,
            revision=source.revision,
            cache_dir=_downloads(settings),
            force_download=again,
            local_files_only=settings.offline,
            tqdm_class=_reporter(source.name, progress) if progress else None,
        )
    except Exception as error:  # The hub's client lets through the errors of whichever transport it uses.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise unavailable(source, f"{file} could not be fetched ({cause})", "Check the name and the network") from error
    return Path(path)


def unavailable(source: Source, cause: str, remedy: str) -> ModelError:
    """The error for a model that cannot be had."""
    return ModelError(
        f"the model {source.name} is unavailable: {cause}. {remedy}, or set ERSTWHILE_MODELS to a folder "
        f"that holds {source.short_name}/ with {', '.join(FILES)}"
    )


def _downloads(settings: Settings) -> Path | None:
    """Downloads are shared with other programs, unless the user chose where Erstwhile's files go."""
    chosen = settings.cache != platformdirs.user_cache_path("erstwhile", appauthor=False)
    return settings.cache / "hub" if chosen else None


def _downloaded(source: Source, file: str, settings: Settings) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        path = try_to_load_from_cache(source.name, file, cache_dir=_downloads(settings), revision=source.revision)
    except ValueError as error:
        raise unavailable(source, "that is neither a folder nor a hub name", "Check the name") from error
    except OSError:
        return None  # The download will say what is wrong with the folder.
    return Path(path) if isinstance(path, str) else None


def _sound(source: Source, file: str, path: Path) -> bool:
    """Whether an earlier download is undamaged, as far as can be told."""
    try:
        if file != WEIGHTS:
            return bool(json.loads(path.read_bytes()))
        return source.name not in FINGERPRINTS or fingerprint_of(path) == FINGERPRINTS[source.name]
    except (OSError, ValueError):
        return False


def _published_size(source: Source, file: str, patience: float) -> int | None:
    """A file's size on the hub, or None if it is not there.

    It is asked once, from a thread: name look-ups obey no time-out, and the hub's client retries for long.
    """
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    url, headers = hf_hub_url(source.name, file, revision=source.revision), build_hf_headers()
    outcome: queue.SimpleQueue[int | str | None] = queue.SimpleQueue()

    def ask() -> None:
        try:
            reply = get_session().head(url, headers=headers, timeout=patience, follow_redirects=False)
            status, size = reply.status_code, reply.headers.get("x-linked-size") or reply.headers.get("content-length")
            outcome.put(
                f"status {status}" if status >= 500 or status == 429 else None if status == 404 else int(size or 0)
            )
        except Exception as error:  # noqa: BLE001 - whatever the transport raises means the same
            outcome.put(str(error) or type(error).__name__)

    threading.Thread(target=ask, name="erstwhile-hub", daemon=True).start()
    try:
        found = outcome.get(timeout=patience)
    except queue.Empty:
        found = f"no answer within {patience:g} s"
    if isinstance(found, str):
        raise unavailable(source, f"the model hub cannot be reached ({found})", "Connect to the network")
    return found


def _reporter(name: str, progress: Progress) -> Any:
    """A progress bar class that draws nothing and calls `progress`."""
    from huggingface_hub.utils.tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(name, int(self.n), int(self.total or 0))

    return Reporter
