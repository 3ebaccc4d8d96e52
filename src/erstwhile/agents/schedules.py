"""Know Claude Code's wake-up and scheduled prompts, which reach a hook just as typed ones do."""

import json
from contextlib import suppress
from pathlib import Path

from erstwhile.ingest.keys import scheduled_mark

_LARGEST_FILE = 1 << 20


def marks(tasks: object) -> tuple[str, ...]:
    """A mark for each task in a list of scheduled ones."""
    prompts = (task.get("prompt") for task in tasks if isinstance(task, dict)) if isinstance(tasks, list) else ()
    return tuple(scheduled_mark(prompt) for prompt in prompts if isinstance(prompt, str))


def saved_in(project: str) -> tuple[str, ...]:
    """The marks of the tasks that outlast a session. One may fire before any turn has ended and listed it."""
    path = Path(project, ".claude", "scheduled_tasks.json")
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        if path.is_file() and path.stat().st_size < _LARGEST_FILE:
            return marks(json.loads(path.read_bytes()).get("tasks"))
    return ()
