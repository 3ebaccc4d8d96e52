"""Make a file's name durable. Hooks use this: standard library only."""

import os
from contextlib import suppress
from pathlib import Path


def sync_folder(path: Path) -> None:
    """A new name outlives a power cut only once its folder is synced. Windows and some mounts cannot do that."""
    with suppress(OSError):
        handle = os.open(path, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
