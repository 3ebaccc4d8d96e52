"""A full disk, a read-only store, a held write lock and a database that restarts."""

import os
import shutil
import subprocess
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from faults.support import finish, start, whole_texts

from erstwhile import Memory
from erstwhile.store import state

KEY = "The spare key is under the mat."
SCRIPT = Path(__file__).parents[2] / "scripts" / "postgres"


def kept(lines):
    return [line.strip().removeprefix("kept ") for line in lines if line.startswith("kept ")]


def small_disk(folder):
    """A command prefix that gives a process a 3 MB disk of its own, where the system allows that."""
    prefix = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=3m none "$0" && exec "$@"', folder]
    allowed = shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if allowed else ()


def test_a_full_disk_fails_the_write_and_loses_nothing(tmp_path):
    (tmp_path / "disk").mkdir()
    # Without a disk of its own the program limits the size of its files instead.
    status, lines = finish("fill_disk", tmp_path / "disk", tmp_path / "after", prefix=small_disk(tmp_path / "disk"))
    assert status == 0
    failure, recalled, again = lines[-3:]
    assert failure.startswith("failed") and "full" in failure.rpartition("memory.db")[2]
    assert (recalled, again) == (f"recalled {KEY}", "kept There is room again.")
    assert [text.strip() for text in whole_texts(tmp_path / "after" / "memory.db")] == kept(lines)


@pytest.mark.parametrize("case", ["folder and file", "file only", "its owner has it open"])
def test_a_read_only_store_can_be_read(case, no_models):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))  # tmp_path is closed to others
        owner = stack.enter_context(Memory(folder / "memory.db", settings=no_models))
        owner.remember(KEY)
        if case != "its owner has it open":
            owner.close()
        for file in folder.iterdir():
            file.chmod(0o444)
        folder.chmod(0o777 if case == "file only" else 0o555)
        stack.callback(folder.chmod, 0o700)
        before = sorted(folder.iterdir()), (folder / "memory.db").read_bytes()
        status, lines = finish("read_only", folder / "memory.db")
        assert status == 0
        assert lines[0] == lines[2] == f"recalled {KEY}"
        assert lines[1].startswith("failed") and "read-only" in lines[1]
        assert (sorted(folder.iterdir()), (folder / "memory.db").read_bytes()) == before


def test_reads_go_on_and_writes_wait_while_the_lock_is_held(memory, location):
    record = memory.remember(KEY)
    with ThreadPoolExecutor(1) as pool, start("hold_lock", location) as holder:
        assert holder.stdout.readline() == "held\n"
        waiting = pool.submit(memory.remember, "Written after the wait.")
        with Memory(location) as newcomer:
            for visit, reader in enumerate((memory, newcomer) * 3):
                assert reader.recall("Where is the spare key?").hits[0].id == record.id
                assert KEY in reader.context("Where is the spare key?", session=f"visit {visit}").text
                assert reader.get(record.id) and reader.facts.get("door") is None
                assert reader.intentions.due() == [] and reader.handover().text
        with pytest.raises(TimeoutError):
            waiting.result(timeout=1)
        holder.kill()
        assert waiting.result(timeout=60).text == "Written after the wait."
    assert state.setting(memory.engine.store, "unfinished") is None


@pytest.fixture
def own_server():
    """Runs scripts/postgres on a server that nothing else uses."""
    installable = shutil.which("micromamba") or (SCRIPT.parents[1] / ".tools" / "postgres").exists()
    if not (os.environ.get("ERSTWHILE_TEST_POSTGRES") and SCRIPT.exists() and installable):
        pytest.skip("needs ERSTWHILE_TEST_POSTGRES and the PostgreSQL that scripts/postgres installs")
    name = f"restart-{uuid.uuid4().hex[:8]}"

    def script(*arguments):
        done = subprocess.run([SCRIPT, *arguments, "--name", name], stdout=subprocess.PIPE, text=True, check=True)
        return done.stdout.strip()

    yield script
    script("stop")


def test_writers_and_readers_outlive_a_database_crash(own_server, no_models):
    url = own_server("start")
    with Memory(url, settings=no_models) as idle, start("write", url, "R") as writer, ThreadPoolExecutor(1) as pool:
        try:
            record = idle.remember(KEY)
            lines = [writer.stdout.readline() for _ in range(20)]
            restart = pool.submit(own_server, "restart", "--crash")
            for wanted in ("failed", "kept"):
                while not (lines[-1].startswith(wanted) or (restart.done() and restart.exception())):
                    lines.append(writer.stdout.readline())
                    assert lines[-1], "the writer died"
            restart.result()
        finally:
            writer.kill()
        assert idle.recall("spare key").hits[0].id == record.id
    assert urlsplit(url).password not in "".join(lines)
    texts = whole_texts(url)
    assert set(kept(lines)) <= set(texts) and len(texts) == len(set(texts))
