"""Invented conversations with a coding agent, written as Claude Code writes them."""

import json
import uuid
from datetime import datetime, timedelta

PROJECT = "/home/ada/kiln"


class Transcript:
    def __init__(self, folder, session, at):
        self.path, self.session = folder / f"{session}.jsonl", session
        self.at, self.lines = datetime.fromisoformat(f"{at}T09:00:00+00:00"), 0

    def _write(self, role, content):
        self.at, self.lines = self.at + timedelta(seconds=20), self.lines + 1
        line = {"type": role, "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.session}{self.lines}"))}
        line |= {"sessionId": self.session, "cwd": PROJECT, "timestamp": self.at.isoformat(), "parentUuid": None}
        with self.path.open("a") as file:
            print(json.dumps(line | {"message": {"role": role, "content": content}}), file=file)
        return self

    def user(self, text):
        return self._write("user", text)

    def agent(self, text):
        return self._write("assistant", [{"type": "text", "text": text}])

    def call(self, tool, arguments, output="", failed=False):
        id = f"toolu_{self.session}_{self.lines}"
        self._write("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": arguments}])
        return self._write("user", [{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}])

    def run(self, command, output=""):
        return self.call("Bash", {"command": command}, output)

    def fail(self, command, output, status=1):
        return self.call("Bash", {"command": command}, f"Exit code {status}\n{output}", failed=True)

    def edit(self, file):
        return self.call("Edit", {"file_path": f"{PROJECT}/{file}", "old_string": "a", "new_string": "b"})


def kiln(folder):
    """Three conversations about a kiln's controller."""
    folder.mkdir(exist_ok=True)
    first = Transcript(folder, "probe", "2026-03-03")
    first.user("The thermocouple readings jump by forty degrees whenever the relay switches. Please fix that.")
    first.agent("Let me check how the thermocouple readings are taken.").run("grep -rn thermocouple src")
    first.agent("Now let me update the thermocouple code:").edit("src/probe.py")
    first.fail("pytest tests/test_probe.py", "ModuleNotFoundError: No module named 'smbus2'")
    first.agent("The I2C library is not installed here.").run("pip install smbus2").run("pytest tests/test_probe.py")
    first.agent(
        "Fixed. The relay's coil put noise on the thermocouple line, so the readings now go through a median filter "
        "over five samples in `src/probe.py`. The jumps are gone and the tests pass."
    )
    first.user("commit").run(
        'git commit -am "Filter probe noise"', "[main 4be91c0] Filter probe noise\n 1 file changed"
    )
    first.agent("Committed.")

    second = Transcript(folder, "ramp", "2026-03-10")
    second.user("Try driving the heating ramp with a PID loop instead of the lookup table.").edit("src/ramp.py")
    second.agent("The ramp now uses a PID loop.")
    second.user("It overshoots cone six and cracked the test tiles. Go back to the table.")
    second.run("git restore src/ramp.py").agent("The lookup table is back. The PID loop overshot, so I dropped it.")

    third = Transcript(folder, "log", "2026-03-12")
    third.user("Export each firing's log as CSV.")
    third.call("TaskCreate", {"subject": "Write the CSV exporter"}, "Task #1 created successfully")
    third.call("TaskCreate", {"subject": "Add a download button"}, "Task #2 created successfully")
    third.edit("src/export.py").call("TaskUpdate", {"taskId": "1", "status": "completed"})
    third.agent("The exporter writes one row a minute to `firings/NAME.csv`. The button is still to come.")
    return folder
