"""`erstwhile mcp` in front of the resident process, whatever becomes of that."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path

import imports
import pytest

import erstwhile
from erstwhile import Memory
from erstwhile.agents.mcp_options import plain_options, project_folder
from erstwhile.cli import mcp as own_process
from erstwhile.language.projects import project_scope

COMMAND = [sys.executable, "-m", "erstwhile", "mcp"]
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
ENVELOPE = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


class Window:
    """An agent's side of one connection. A `modern` one has no handshake."""

    def __init__(self, process, modern):
        self.process, self._ids, self._replies = process, count(1), {}
        self._envelope = {"_meta": ENVELOPE} if modern else {}
        if not modern:
            self.ask("initialize", **HELLO)
            self.write(method="notifications/initialized")

    def write(self, **fields):
        print(json.dumps({"jsonrpc": "2.0", **fields}), file=self.process.stdin, flush=True)

    def send(self, method, **params):
        self.write(id=(id := next(self._ids)), method=method, params=params | self._envelope)
        return id

    def reply(self, id):
        while id not in self._replies:
            message = json.loads(self.process.stdout.readline())
            assert message.get("id", 0) in range(1000)  # none is the relay's own
            self._replies[message.get("id")] = message
        return self._replies.pop(id)

    def ask(self, method, **params):
        return self.reply(self.send(method, **params))["result"]

    def begin(self, tool, **arguments):
        """Make a call, and wait only until the server has read it."""
        id = self.send("tools/call", name=tool, arguments=arguments)
        self.ask("tools/list")
        return id

    def call(self, tool, **arguments):
        result = self.ask("tools/call", name=tool, arguments=arguments)
        return result.get("structuredContent") or result["content"][0]["text"]

    def pin(self, text):
        return self.call("priorities", action="pin", text=text)

    def pinned(self):
        return sorted(one["text"] for one in self.call("priorities")["priorities"])

    def close(self):
        assert (*self.process.communicate(timeout=60), self.process.returncode) == ("", "", 0)


@pytest.fixture
def window(harness):
    harness.env |= {"ERSTWHILE_CACHE": str(harness.folder / "no-models"), "ERSTWHILE_OFFLINE": "1"}
    with ExitStack() as stack:

        def window(*options, cwd=harness.folder, modern=False, command=COMMAND, **env):
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            words = [*command, "--db", harness.db, *options]
            process = stack.enter_context(subprocess.Popen(words, cwd=cwd, env=harness.env | env, text=True, **pipes))
            stack.callback(process.kill)
            return Window(process, modern)

        yield window


@contextmanager
def locked(harness):
    """A write waits for as long as this lasts."""
    with closing(sqlite3.connect(harness.db, isolation_level=None, timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def kill(harness):
    (pid,) = harness.pids()
    os.kill(pid, signal.SIGKILL)
    harness.until(lambda: pid not in harness.pids())


def test_windows_share_one_process_and_keep_their_scopes_and_rights_when_it_is_killed(harness, window, location):
    harness.db = location
    for name in ("shop", "farm"):
        (harness.folder / name).mkdir()
    shop, farm = window("--project", cwd=harness.folder / "shop"), window(CLAUDE_PROJECT_DIR="farm")
    ada, reader = window("--scope=ada", modern=True), window("--scope", "ada", "--read-only")
    scopes = [project_scope(harness.folder / "shop"), project_scope(harness.folder / "farm"), "ada"]
    for text in ("Before", "Later"):
        assert [one.pin(f"{text} {n}")["scope"] for n, one in enumerate((shop, farm, ada))] == scopes
        assert "read-only" in reader.pin("Never")
        assert "Unknown tool" in reader.call("remember", text="Never.")
        subprocess.run(["git", "init", "-q", harness.folder], check=True)  # new windows would now share one project
        kill(harness)
    assert (shop.pinned(), reader.pinned()) == (["Before 0", "Later 0"], ["Before 2", "Later 2"])
    for one in (shop, farm, ada, reader):
        one.close()
    assert harness.log() == ""


def test_a_write_that_is_cut_short_is_not_repeated_but_a_read_is(harness, window):
    one = window()
    with locked(harness):
        write = one.begin("priorities", action="pin", text="Once at most")
        os.kill(*harness.pids(), signal.SIGSTOP)
        read = one.send("tools/call", name="handover")
        kill(harness)
        assert "may or may not have taken effect" in one.reply(write)["error"]["message"]
    assert "handover" in one.reply(read)["result"]["structuredContent"]
    assert one.pinned() == []


def test_a_frozen_process_is_left_behind(harness, window):
    one = window()
    (frozen,) = harness.pids()
    os.kill(frozen, signal.SIGSTOP)
    os.utime(next(harness.runtime.glob("*.lock")), (0, 0))
    assert "handover" in one.call("handover")
    assert frozen not in harness.pids()


def test_a_waiting_call_holds_up_no_hook_and_is_finished_by_a_process_that_retires(harness, window):
    one = window(modern=True)
    one.send("subscriptions/listen", notifications={"toolsListChanged": True})
    one.ask("tools/list")
    (first,) = harness.warm().pids()
    with locked(harness):
        write = one.begin("priorities", action="pin", text="During")
        assert harness.warm().pids() == [first]
        os.kill(first, signal.SIGTERM)
        harness.until(lambda: not harness.pids())
    assert not one.reply(write)["result"].get("isError")
    harness.until(lambda: one.pinned() == ["During"] and harness.pids())


def test_with_other_settings_a_window_has_another_process_and_nobody_takes_turns(harness, window):
    plain, tokyo, also_tokyo = window(), window(ERSTWHILE_TZ="Asia/Tokyo"), window(ERSTWHILE_TZ="Asia/Tokyo")
    id = plain.call("remember", text="The kiln is lit at dawn.")["id"]

    def offsets():
        return [one.call("around", id=id)["turns"][0]["at"][-6:] for one in (plain, tokyo, also_tokyo)]

    assert (offsets(), len(harness.pids())) == (["+00:00", "+09:00", "+09:00"], 2)
    harness.env["ERSTWHILE_TZ"] = "Asia/Kolkata"
    harness.warm().until(lambda: offsets() and len(harness.pids()) == 3)
    settled = set(harness.pids())
    for _ in range(3):
        assert (offsets(), set(harness.warm().pids())) == (["+00:00", "+09:00", "+09:00"], settled)


def test_the_systems_zone_is_a_setting_too_and_hooks_do_not_inherit_a_windows(harness, window):
    del harness.env["ERSTWHILE_TZ"]
    harness.env["TZ"] = "Asia/Kolkata"
    tokyo = window(TZ="Asia/Tokyo")
    started = harness.pids()
    assert harness.warm().pids() != started
    id = tokyo.call("remember", text="The kiln is lit at dawn.")["id"]
    assert [one.call("around", id=id)["turns"][0]["at"][-6:] for one in (tokyo, window())] == ["+09:00", "+05:30"]


def test_an_open_window_goes_along_with_an_upgrade(harness, window):
    package = shutil.copytree(Path(erstwhile.__file__).parent, harness.folder / "installed" / "erstwhile")
    one = window(PYTHONPATH=str(package.parent))
    for name, old, new in (
        ("agents/mcp_tools.py", "Search earlier", "Sift earlier"),
        ("__init__.py", '= "0.', '= "99.'),
    ):
        (package / name).write_text((package / name).read_text().replace(old, new))
    harness.until(lambda: one.ask("tools/list")["tools"][0]["description"].startswith("Sift earlier"))
    assert len(harness.pids()) == 1


def test_it_stays_for_an_open_window_but_loads_no_model_and_does_no_chores(harness, window):
    harness.env |= {"ERSTWHILE_IDLE_SECONDS": "1", "ERSTWHILE_CACHE": os.environ["ERSTWHILE_CACHE"]}
    with Memory(harness.db) as memory:
        memory.remember("Not encoded yet.", wait=False)
        one = window("--read-only")
        (pid,) = harness.pids()
        lock = next(harness.runtime.glob("*.lock"))
        opened = lock.stat().st_mtime
        harness.until(lambda: lock.stat().st_mtime > opened + 3)
        assert (len(one.ask("tools/list")["tools"]), harness.pids()) == (10, [pid])
        if sys.platform == "linux":
            assert "onnxruntime" not in Path(f"/proc/{pid}/maps").read_text()
            assert f"PPid:\t{one.process.pid}\n" not in Path(f"/proc/{pid}/status").read_text()
        assert memory.catch_up() == 1
    one.close()
    harness.until(lambda: not list(harness.runtime.iterdir()))


def test_calls_are_answered_after_the_input_has_closed_and_bad_lines_do_no_harm(harness, window):
    one = window()
    one.process.stdin.write('\nnot JSON\n[1]\n{"id": [], "params": 1}\n')
    assert one.reply(one.send("no/such"))["error"]["code"] == -32601
    with locked(harness):
        cancelled = one.begin("working_state", goal="Never mind")
        one.write(method="notifications/cancelled", params={"requestId": cancelled})
        write = one.begin("priorities", action="pin", text="Last words")
        one.process.stdin.close()
    assert one.reply(write)["result"]["structuredContent"]["text"] == "Last words"
    assert one.process.wait(20) == 0


def test_where_no_resident_process_can_be_had_it_serves_by_itself(harness, window):
    early = window("--scope", "ada")
    (lock,) = harness.runtime.glob("*.lock")
    kill(harness)
    lock.unlink()
    lock.mkdir()
    early.pin("First")  # from the process that is its second choice
    (second,) = set(harness.runtime.glob("*.lock")) - {lock}
    kill(harness)
    second.unlink()
    second.mkdir()
    assert early.pin("Second")["scope"] == "ada"
    for one in (window("--scope", "ada"), window("--scope", "ada", ERSTWHILE_IDLE_SECONDS="0"), early):
        assert (one.pinned(), harness.pids()) == (["First", "Second"], [])
        one.process.communicate(timeout=60)
        assert one.process.returncode == 0


def test_a_store_that_goes_bad_is_named_in_each_answer_and_at_the_next_start(harness, window, run):
    one = window()
    shutil.rmtree(Path(harness.db).parent)
    harness.until(lambda: not harness.pids())
    Path(harness.db).parent.mkdir()
    Path(harness.db).write_text("my shopping list")
    assert "not an erstwhile store" in one.reply(one.send("tools/list"))["error"]["message"]
    assert "not an erstwhile store" in run("mcp", "--db", harness.db, env=harness.env, status=1).stderr
    harness.until(lambda: not harness.pids())
    Path(harness.db).unlink()
    assert one.pinned() == []


@pytest.mark.parametrize(
    ("options", "env", "said"),
    [
        (["--scope", "a", "--project"], {}, "not both"),
        (["--scope", ""], {}, "names no scope"),
        (["--scope"], {}, "requires an argument"),
        (["--read-only=no"], {}, "does not take a value"),
        (["--readonly"], {}, "No such option"),
        (["--db", ":memory:"], {}, "not a file's path"),
        (["--db", "mysql://shop"], {}, "not a path"),
        ([], {"ERSTWHILE_TZ": "Nowhere"}, "not a time zone"),
    ],
)
def test_a_mistake_is_named(harness, run, options, env, said):
    assert said in run("mcp", *options, env=harness.env | env, status=2).stderr


@pytest.mark.parametrize(
    "line",
    [
        "--project --read-only --follow-since 2026-01-01",
        "--project ~/shop --db=a=b.db --follow-since=2026-01-01",
        "--project ${workspaceFolder} --db a.db --db b.db",
        "--read-only --project=shop",
        "--scope=--read-only",
        "--scope ada --db ~/a.db",
    ],
)
def test_options_mean_to_the_relay_what_they_do_to_click(line):
    given = own_process.command.make_context("mcp", line.split()).params
    location, options = plain_options(line.split())
    assert location == os.path.realpath(Path(given["db"] or os.environ["ERSTWHILE_DB"]).expanduser())
    assert (options.scope, options.read_only) == (given["scope"], given["read_only"])
    assert options.follow == bool(given["follow_since"] and not given["read_only"])
    assert given["scope"] or options.folder == os.path.realpath(project_folder(given["project"]))


def test_neither_a_relay_nor_a_hook_imports_anything_heavy(harness, window):
    one = window(command=imports.command("mcp"))
    one.pin("Travel light")
    assert not imports.packages(one.process.communicate(timeout=60)[1]) & {*imports.HEAVY, "click"}

    def by_hook():
        words, event = imports.command("hook", "--db", harness.db), '{"hook_event_name": "ErstwhileCheck"}'
        done = subprocess.run(words, input=event, env=harness.env, capture_output=True, text=True, check=True)
        return imports.packages(done.stderr)

    kill(harness)
    assert not by_hook() & {*imports.HEAVY, "click"}
    harness.until(lambda: not by_hook() & {"json", "socket", "subprocess", "threading", "hashlib"})
