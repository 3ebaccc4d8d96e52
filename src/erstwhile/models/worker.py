"""Build in a process of its own. A build takes many times the memory of the model, and would not give it back."""

import pickle
import sys
from pathlib import Path

from erstwhile.children import MARK, start_child
from erstwhile.errors import ModelError
from erstwhile.models.cache import Manifest
from erstwhile.models.catalogue import Source

Built = tuple[Manifest, dict[str, bytes]]
"""What was learnt in building a model, and its files by name."""


def build_apart(source: Source, files: dict[str, Path]) -> Built:
    """Build a model in a child process, or in this one where there is no interpreter to start."""
    child = start_child(__name__)
    if child is None:
        from erstwhile.models.build import build

        return build(source, files)
    with child:
        try:
            output, errors = child.communicate(pickle.dumps((source, files)))
        finally:
            child.kill()
    _, mark, result = output.partition(MARK)
    if child.returncode or not mark:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2] or "it may have run out of memory"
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
    sys.stdout.buffer.write(MARK)
    pickle.dump(outcome, sys.stdout.buffer)
