"""Run the real command, and see what it had imported when it ended."""

import sys

HEAVY = {"numpy", "onnxruntime", "mcp", "pydantic", "fastapi", "apsw", "babel", "rich"}
_REPORTING = """
import os, sys

def leave(status, leave=os._exit):
    print("imported:", *sys.modules, file=sys.stderr, flush=True)
    sys.stdout.flush()
    leave(status)

os._exit = leave
from erstwhile.__main__ import main
try:
    main()
except SystemExit as ending:
    leave(ending.code)
leave(0)
"""


def command(*arguments):
    return [sys.executable, "-c", _REPORTING, *arguments]


def packages(errors):
    """From the command's standard error."""
    found = {name.partition(".")[0] for name in errors.partition("imported:")[2].split()}
    assert "erstwhile" in found, errors
    return found
