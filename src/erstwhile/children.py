"""Run one of this package's modules in a second Python process, over pipes; and prepare for forks."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

MARK = b"\0ready\0\n"
"""What a child writes before its first reply, since start-up code may have printed something."""


def cores() -> int:
    """How many processor cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_child(module: str, *, stderr: int = subprocess.PIPE) -> "subprocess.Popen[bytes] | None":
    """A process that runs the module's `serve`, or None where there is no interpreter to start."""
    if not Path(sys.executable or "").name.lower().startswith("python"):
        return None
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {module} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
    )


def at_fork(
    *,
    before: Callable[[], object] = lambda: None,
    in_parent: Callable[[], object] = lambda: None,
    in_child: Callable[[], object] = lambda: None,
) -> None:
    """Have functions called around every fork, where there are forks. The last `before` to be given runs first."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=before, after_in_parent=in_parent, after_in_child=in_child)
