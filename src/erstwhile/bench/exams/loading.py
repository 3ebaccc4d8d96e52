"""Tell which format a path holds, by its content."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from erstwhile.bench.exams import public
from erstwhile.bench.exams.files import read_json, reading
from erstwhile.bench.exams.folder import MESSAGES, read_folder
from erstwhile.bench.exams.shapes import Exam
from erstwhile.errors import FormatError

_EXPECTED = f"LoCoMo, REALTALK or LongMemEval JSON, or a folder with {MESSAGES} and questions.jsonl"


def load(path: str | os.PathLike[str]) -> Iterator[Exam]:
    """Every exam in a file, an exam folder, or a folder of either at any depth. Finding none is an error."""
    root = Path(path)
    if not root.exists():
        raise FormatError(f"{root} does not exist")
    found = False
    for exam in _in_folder(root) if root.is_dir() else _in_file(root):
        found = True
        yield exam
    if not found:
        raise FormatError(f"{root} holds no exam: expected {_EXPECTED}")


def load_all(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Exam]:
    """`load` for several paths."""
    return (exam for path in paths for exam in load(path))


def _in_folder(folder: Path) -> Iterator[Exam]:
    if (folder / MESSAGES).exists():
        yield read_folder(folder)
        return
    with reading(folder):
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    for entry in entries:
        if entry.is_dir():
            yield from _in_folder(entry)
        elif entry.name.endswith((".json", ".json.gz")):
            yield from _in_file(entry)


def _in_file(path: Path) -> Iterator[Exam]:
    value = read_json(path)
    for number, item in enumerate(value if isinstance(value, list) else [value], 1):
        with reading(f"{path}: entry {number}"):
            exam = _exam(item, path.name.partition(".")[0]) if isinstance(item, dict) else None
        if exam:
            yield exam


def _exam(item: dict[str, Any], name: str) -> Exam | None:
    if "haystack_sessions" in item:
        return public.longmemeval(item)
    if "qa" in item and "conversation" in item:
        return public.locomo(item)
    if "qa" in item and "session_1" in item:
        return public.realtalk(item, name)
    return None
