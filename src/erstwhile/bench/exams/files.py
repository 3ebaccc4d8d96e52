"""Read and write the JSON files that exams are made of, naming the place of any fault."""

import gzip
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from erstwhile.errors import ErstwhileError, FormatError
from erstwhile.types import plain


@contextmanager
def reading(place: object) -> Iterator[None]:
    """Turn whatever a malformed file causes in the block into a `FormatError` that names `place`."""
    try:
        yield
    except FormatError:
        raise
    except KeyError as error:
        raise FormatError(f"{place}: {error} is missing or unknown") from error
    except OSError as error:
        raise FormatError(f"{place}: {error.strerror or error}") from error
    except (ValueError, TypeError, AttributeError, IndexError, EOFError, RecursionError, zlib.error) as error:
        raise FormatError(f"{place}: {error}") from error


def read_json(path: Path) -> Any:
    """The value in a `.json` or `.json.gz` file."""
    with reading(path):
        data = path.read_bytes()
        return json.loads(gzip.decompress(data) if path.suffix == ".gz" else data)


def read_lines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object in a JSON Lines file, after its place."""
    with reading(path):
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    for number, line in enumerate(lines, 1):
        if line.strip():
            place = f"{path}:{number}"
            with reading(place):
                value = json.loads(line)
            if not isinstance(value, dict):
                raise FormatError(f"{place}: expected a JSON object")
            yield place, value


def write_text(path: Path, text: str) -> None:
    """Replace a file in one step. Only its owner may read it, since it may quote a store."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(text.encode(errors="backslashreplace"))
        scratch.replace(path)
    except OSError as error:
        if scratch.is_file():
            scratch.unlink()
        raise ErstwhileError(f"cannot write {path}: {error.strerror}") from error


def write_lines(path: Path, values: Iterable[object]) -> None:
    """Write a JSON Lines file."""
    write_text(path, "".join(json.dumps(plain(value), ensure_ascii=False) + "\n" for value in values))
