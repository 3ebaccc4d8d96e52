"""One module per format. Each has a `READER`, and is found by being here."""

import importlib
import pkgutil
from functools import cache

from erstwhile.ingest.reader import Reader


@cache
def built_in() -> tuple[Reader, ...]:
    """The readers in this folder."""
    return tuple(
        importlib.import_module(f"{__name__}.{module.name}").READER for module in pkgutil.iter_modules(__path__)
    )
