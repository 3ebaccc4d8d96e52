"""A configuration under test, written as text such as `deep off=graph,tokens`."""

from dataclasses import dataclass, replace
from pathlib import Path

from erstwhile import features
from erstwhile.errors import InputError

_ALIASES = {"default": "", "bm25": "paths=keyword off=ranking", "vector": "paths=semantic off=ranking"}
FORMS = "default, bm25, vector, deep, no-history, off=NAMES, paths=NAMES, weights=FILE"


@dataclass(frozen=True)
class Config:
    """What differs from the shipped defaults."""

    name: str = "default"
    off: tuple[str, ...] = ()
    paths: tuple[str, ...] | None = None
    deep: bool = False
    history: bool = True
    weights: Path | None = None
    """A weights file, or a folder from `bench weights` with a file for each exam."""


def parse(text: str) -> Config:
    """Read words from `FORMS`, with spaces between. `weights=` takes the rest of the text, so it comes last."""
    words, has_weights, file = text.partition("weights=")
    config = Config(text.strip() or "default")
    if has_weights:
        if not Path(file.strip()).exists():
            raise InputError("configuration", f"there is no weights file {file.strip()!r}")
        config = replace(config, weights=Path(file.strip()).resolve())
    for word in " ".join(_ALIASES.get(word, word) for word in words.split()).split():
        config = _with(config, word)
    return config


def _with(config: Config, word: str) -> Config:
    match word.partition("="):
        case ("deep", "", _):
            return replace(config, deep=True)
        case ("no-history", "", _):
            return replace(config, history=False)
        case ("off", "=", names) if names:
            return replace(config, off=tuple(sorted({*config.off, *features.names("off", names, features.FEATURES)})))
        case ("paths", "=", names) if names:
            return replace(config, paths=tuple(sorted(features.names("paths", names, features.PATHS))))
    raise InputError("configuration", f"{word!r} is not one of {FORMS}")


DEFAULT = Config()
BASELINES = (parse("bm25"), parse("vector"))
SINGLE_PATHS = tuple(parse(f"paths={path}") for path in features.PATHS)
