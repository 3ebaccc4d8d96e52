"""The fitted weights: shipped as data, named by `ERSTWHILE_WEIGHTS`, or adopted by a store."""

import base64
import io
import os
import zipfile
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from erstwhile.errors import InputError
from erstwhile.index.engine import Engine
from erstwhile.recall.scene import Floats
from erstwhile.store import state

SHIPPED = Path(__file__).with_name("weights.npz")
AROUND_READER = Path(__file__).with_name("around_reader.npz")
"""The networks that weigh what the reader says, and an agent's work. Weights files need not hold them."""
_ADOPTED, _ADOPTED_EDITION = "weights", "weights_edition"


@dataclass(frozen=True)
class Network:
    """A linear model plus one small hidden layer, on standardised inputs."""

    mean: Floats
    scale: Floats
    linear: Floats
    hidden: Floats
    bias: Floats
    out: Floats
    offset: Floats

    def standardised(self, inputs: Floats) -> Floats:
        """Inputs in deviations from their mean; a missing one counts as average."""
        spread = np.asarray((inputs - self.mean) / self.scale, np.float32)
        spread[np.isnan(spread)] = 0
        return spread.clip(-6, 6, out=spread)

    def __call__(self, inputs: Floats) -> Floats:
        return self.of_standardised(self.standardised(inputs))

    def of_standardised(self, spread: Floats) -> Floats:
        """The output for inputs that are standardised already."""
        return spread @ self.linear + np.maximum(spread @ self.hidden + self.bias, 0) @ self.out + self.offset


class Weights:
    """Named arrays. Those that act on vectors hold only for the encoder that they were fitted with."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = {name: a.astype(np.float32) if a.dtype.kind == "f" else a for name, a in arrays.items()}

    def __getitem__(self, name: str) -> Floats:
        return self.arrays[name] if name in self.arrays else around_reader()[name]

    def network(self, name: str) -> Network:
        """`relevance`, `order`, `verdict`, or one that is in `AROUND_READER`."""
        return Network(*(self[f"{name}.{part}"] for part in Network.__dataclass_fields__))

    def to_bytes(self) -> bytes:
        """The contents of a weights file."""
        buffer = io.BytesIO()
        halved = {
            name: a.astype(np.float16) if a.dtype.kind == "f" and a.ndim > 1 else a for name, a in self.arrays.items()
        }
        np.savez_compressed(buffer, allow_pickle=False, **halved)
        return buffer.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a weights file."""
        Path(path).write_bytes(self.to_bytes())


@cache
def around_reader() -> dict[str, np.ndarray]:
    """The arrays of `AROUND_READER`."""
    with np.load(AROUND_READER, allow_pickle=False) as file:
        return Weights(dict(file)).arrays


def _read(data: bytes, origin: str) -> Weights:
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as file:
            weights = Weights(dict(file))
        weights.network("order")
    except (ValueError, KeyError, OSError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise InputError("weights", f"{origin} does not hold weights from `erstwhile bench fit`") from error
    return weights


@lru_cache(maxsize=8)
def _from_file(path: Path, _changed: int) -> Weights:
    return _read(path.read_bytes(), str(path))


def load(path: Path) -> Weights:
    """The weights in a file."""
    try:
        return _from_file(path, 0 if path == SHIPPED else path.stat().st_mtime_ns)
    except OSError as error:
        raise InputError("weights", f"cannot read {path}: {error.strerror}") from error


def in_force(engine: Engine) -> Weights:
    """The configured weights, else those that the store adopted, else the shipped ones."""
    if engine.settings.weights:
        if not _fits(named := load(engine.settings.weights)):
            raise InputError("weights", f"{engine.settings.weights} is for another release's signals; fit it again")
        return named
    edition = state.setting(engine.store, _ADOPTED_EDITION)
    if edition and engine.caches.get(_ADOPTED, (None,))[0] != edition:
        data = base64.b64decode(state.setting(engine.store, _ADOPTED) or "")
        engine.caches[_ADOPTED] = edition, _read(data, engine.store.location)
    held: Weights = engine.caches[_ADOPTED][1] if edition else load(SHIPPED)
    return held if not edition or _fits(held) else load(SHIPPED)


def _fits(weights: Weights) -> bool:
    """Whether they were fitted on this release's signals."""
    return np.array_equal(weights["inputs"], load(SHIPPED)["inputs"])


def adopt(engine: Engine, weights: Weights | None) -> None:
    """Keep weights in the store for every later recall; None goes back to the shipped ones."""
    with engine.store.writing():
        state.save_setting(engine.store, _ADOPTED, base64.b64encode(weights.to_bytes()).decode() if weights else "")
        state.save_setting(engine.store, _ADOPTED_EDITION, os.urandom(8).hex() if weights else "")
