"""Configuration, read from `ERSTWHILE_*` environment variables unless the caller passes a `Settings`."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from erstwhile import features, locales
from erstwhile.errors import InputError
from erstwhile.language.secrets.masker import Mask, Masker, from_environment, listed

DEFAULT_ENCODER = "ibm-granite/granite-embedding-107m-multilingual"
DATE_ORDERS = ("dmy", "mdy")


def _variable(name: str) -> str | None:
    return os.environ.get(f"ERSTWHILE_{name}") or None


def _folder(name: str) -> Path | None:
    value = _variable(name)
    return Path(value).expanduser() if value else None


def _switch(name: str) -> bool:
    return os.environ.get(name, "").lower() in ("1", "true", "yes", "on")


def _zone() -> tzinfo:
    name = _variable("TZ")
    try:
        if name:
            return ZoneInfo(name)
        import tzlocal

        return tzlocal.get_localzone()
    except (ZoneInfoNotFoundError, ValueError, OSError):
        if name:
            raise InputError("ERSTWHILE_TZ", f"{name!r} is not a time zone; use a name such as Europe/Paris") from None
        return UTC


def _cache() -> Path:
    import platformdirs

    return _folder("CACHE") or platformdirs.user_cache_path("erstwhile", appauthor=False)


def _llm_timeout() -> float:
    given = _variable("LLM_TIMEOUT") or "30"
    with suppress(ValueError):
        if 0 < float(given) <= 86_400:
            return float(given)
    raise InputError("ERSTWHILE_LLM_TIMEOUT", f"{given!r} is not a number of seconds above 0 and up to 86400")


def _llm_features() -> frozenset[str]:
    return features.names("ERSTWHILE_LLM_FEATURES", _variable("LLM_FEATURES") or "", features.LLM_FEATURES)


def default_location() -> str:
    """Where `Memory()` keeps its store: `ERSTWHILE_DB`, else the user's data folder."""
    if named := _variable("DB"):
        return named
    import platformdirs

    return str(platformdirs.user_data_path("erstwhile", appauthor=False) / "memory.db")


@dataclass(frozen=True)
class Settings:
    """How times are read, what is masked and where models come from. docs/configuration.md lists the variables."""

    zone: tzinfo = field(default_factory=_zone)
    date_order: str = field(default_factory=lambda: (_variable("DATE_ORDER") or locales.date_order()).lower())
    encoder: str | None = field(default_factory=lambda: _variable("ENCODER"))
    models: Path | None = field(default_factory=lambda: _folder("MODELS"))
    cache: Path = field(default_factory=_cache)
    offline: bool = field(default_factory=lambda: _switch("ERSTWHILE_OFFLINE") or _switch("HF_HUB_OFFLINE"))
    weights: Path | None = field(default_factory=lambda: _folder("WEIGHTS"))
    llm_url: str | None = field(default_factory=lambda: _variable("LLM_URL"))
    llm_model: str | None = field(default_factory=lambda: _variable("LLM_MODEL"))
    llm_key: str | None = field(default_factory=lambda: _variable("LLM_KEY"), repr=False)
    llm_timeout: float = field(default_factory=_llm_timeout)
    llm_features: Collection[str] = field(default_factory=_llm_features)
    """Which of `hyde` and `claims` may send text to the LLM without being asked each time."""
    mask: Mask | Sequence[Mask] | None = field(default=None, repr=False)
    """What to mask besides secrets: regular expressions, or functions from text to text. `ERSTWHILE_MASK` adds more."""

    def __post_init__(self) -> None:
        if self.date_order not in DATE_ORDERS:
            raise InputError("date_order", f"{self.date_order!r} is not one of {', '.join(DATE_ORDERS)}")
        chosen = features.names("llm_features", self.llm_features, features.LLM_FEATURES)
        object.__setattr__(self, "llm_features", chosen)
        object.__setattr__(self, "mask", listed(self.mask))

    def masker(self) -> Masker:
        """The application's own masking: the environment's patterns, then `mask`."""
        patterns = from_environment()
        return Masker([*([patterns] if patterns else ()), *listed(self.mask)])
