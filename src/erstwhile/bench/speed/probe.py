"""Time warm recalls in a process of their own, so that its peak memory is that of recall alone."""

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from erstwhile.errors import ErstwhileError, ModelError
from erstwhile.memory import Memory

WARM_UP = 5


def peak_resident_bytes() -> int | None:
    """The most memory that this process has held, where the system tells."""
    status = Path("/proc/self/status")
    if status.exists():  # Linux carries the parent's peak over into getrusage
        return next(int(line.split()[1]) * 1024 for line in status.read_text().splitlines() if line.startswith("VmHWM"))
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return None


def _milliseconds(memory: Memory, questions: Sequence[str], deep: bool) -> list[float]:
    times = []
    for question in questions:
        started = time.perf_counter()
        result = memory.recall(question, deep=deep)
        times.append((time.perf_counter() - started) * 1000)
        if result.notices:
            raise ModelError(f"recall is not at full strength: {result.notices[0]}")
    return times[WARM_UP:]


def main() -> None:
    """Read `{db, plain, deep}` from standard input and print each group's times and peak memory."""
    job = json.load(sys.stdin)
    try:
        with Memory(job["db"]) as memory:
            result = {
                name: [_milliseconds(memory, job[name], name == "deep"), peak_resident_bytes()]
                for name in ("plain", "deep")
            }
    except ErstwhileError as error:
        sys.exit(str(error))
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main()
