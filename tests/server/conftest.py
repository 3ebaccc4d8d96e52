"""A real server on a free port, an invented bakery's history, and a real browser."""

import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from erstwhile import Memory
from erstwhile.server.app import create_app
from erstwhile.server.tokens import Tokens

HISTORY = Path(__file__).parents[2] / "examples" / "history"
OWNER = "the-owner's-own-token"
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


@pytest.fixture
def client(memory):
    """The app in this process, with the owner's token. `client.limited(...)` makes the headers for another."""
    app = create_app(memory, token=OWNER)
    with TestClient(app, base_url="http://127.0.0.1:8377", headers={"Authorization": f"Bearer {OWNER}"}) as opened:
        tokens = Tokens(memory)
        opened.limited = lambda **limits: {"Authorization": f"Bearer {tokens.add(str(len(tokens.all())), **limits)}"}
        yield opened


@contextmanager
def serving(db, *options):
    command = [sys.executable, "-m", "erstwhile", "serve", "--db", str(db), "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            printed = "".join(process.stdout.readline() for _ in range(4))
            found = re.search(r"(http://\S+?)/(?:#token=(\S+))?\n", printed)
            assert found, printed + process.stderr.read()
            yield SimpleNamespace(link=found[0].strip(), url=found[1], token=found[2], db=str(db))
        finally:
            process.terminate()
            complaints = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in complaints) == (0, False), complaints


@pytest.fixture
def serve(db):
    """Starts the real command on `db`."""
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(serving(db, *options))


@pytest.fixture(scope="module")
def bakery(tmp_path_factory):
    """One server for a module's tests, each of which changes only records that it wrote itself."""

    db = tmp_path_factory.mktemp("bakery") / "memory.db"
    with Memory(db) as memory:
        memory.ingest(HISTORY)
        with serving(db) as server:
            server.memory = memory
            yield server


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("needs chromium on PATH, such as Debian's package")
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium, args=QUIET)
        playwright.expect.set_options(timeout=30_000)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A fresh tab. A script error, a breach of the content policy or a request to elsewhere fails the test."""
    context = browser.new_context(locale="en-GB")
    tab, faults = context.new_page(), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    tab.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield tab
    context.close()
    assert not faults
