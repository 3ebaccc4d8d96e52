"""One store per exam, built once and kept."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from hashlib import blake2b
from pathlib import Path
from typing import Any

from erstwhile.bench.exams.shapes import Exam
from erstwhile.errors import FormatError, ModelError
from erstwhile.memory import Memory
from erstwhile.settings import Settings


def exam_settings() -> Settings:
    """The caller's settings, but with days that start at midnight UTC, so that figures are the same everywhere."""
    return replace(Settings(), zone=UTC, date_order="dmy")


def store_path(exam: Exam, folder: str | os.PathLike[str], settings: Settings | None = None) -> Path:
    """Where an exam's store is kept. Other rows, or another encoder, get another file."""
    content = json.dumps([exam.rows, (settings or Settings()).encoder], default=str)
    title = re.sub(r"[^\w-]+", "_", exam.name if exam.name == exam.set else f"{exam.set}-{exam.name}")[:80]
    return Path(folder) / f"{title}-{blake2b(content.encode(), digest_size=4).hexdigest()}.db"


def open_exam(
    exam: Exam,
    folder: str | os.PathLike[str],
    off: Sequence[str] = (),
    *,
    settings: Settings | None = None,
    consolidate: bool = True,
) -> Memory:
    """The exam's store in `folder`, loaded and consolidated unless an earlier call finished doing so.

    It is built with every feature on, so one store serves every `off`. An interrupted build carries on.
    """
    settings = settings or exam_settings()
    path = store_path(exam, folder, settings)
    finished = path.with_suffix(".ready")
    if not (finished.exists() and path.exists()):
        with Memory(path, settings=replace(settings, weights=None)) as memory:
            store_rows(memory, exam.rows, exam.name)
            if consolidate:
                memory.consolidate()
                finished.touch()
    return Memory(path, off, settings=settings)


def store_rows(memory: Memory, rows: Sequence[dict[str, Any]], name: str) -> None:
    """Store and encode every row, or fail: a figure from a lesser store would pass for the product's."""
    written = memory.remember_many(rows)
    if written.problems:
        raise FormatError(f"{name}: {written.skipped} messages cannot be stored: {written.problems[0]}")
    if written.notes:
        raise ModelError(f"{name} cannot be measured: {written.notes[0]}")
