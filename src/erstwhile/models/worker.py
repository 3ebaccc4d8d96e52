"""Build in a process of its own. A build takes many times the memory of the model, and would not give it back."""

import os
import pickle
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from erstwhile.errors import ModelError
from erstwhile.models.catalogue import Source

_MARK = b"\0built\0"


@dataclass(frozen=True)
class Built:
    """A checked graph and what was learnt in building it."""

    graph: bytes
    precision: str
    error: float
    fingerprint: str
    dimensions: int
    max_tokens: int


def build_apart(source: Source, files: dict[str, Path]) -> Built:
    """Build a model in a child process, or in this one where there is no interpreter to start."""
    if not Path(sys.executable or "").name.lower().startswith("python"):
        from erstwhile.models.build import build

        return build(source, files)
    child = subprocess.run(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        input=pickle.dumps((source, files)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
    )
    # Start-up code may have printed something before the result.
    _, mark, result = child.stdout.partition(_MARK)
    if child.returncode or not mark:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it may have run out of memory"
        raise ModelError(f"building the model {source.name} stopped with status {child.returncode}: {cause}")
    outcome: Built | ModelError = pickle.loads(result)
    if isinstance(outcome, ModelError):
        raise outcome
    return outcome


def serve() -> None:
    """The child's side: a request on standard input, the outcome on standard output."""
    from erstwhile.models.build import build

    outcome: Built | ModelError
    try:
        outcome = build(*pickle.load(sys.stdin.buffer))
    except ModelError as error:
        outcome = error
    sys.stdout.buffer.write(_MARK)
    pickle.dump(outcome, sys.stdout.buffer)
