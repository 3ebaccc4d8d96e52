"""A store behind a real PgBouncer, whose few server connections go round its clients."""

import os
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest

from erstwhile import Memory
from erstwhile.errors import StoreError
from erstwhile.store import open_store, state

psycopg = pytest.importorskip("psycopg", reason="needs the extra erstwhile[postgres]")
from postgres_support import direct, scratch_location  # noqa: E402

from erstwhile.store.postgres import database  # noqa: E402

SERVER = os.environ.get("ERSTWHILE_TEST_POSTGRES")
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
POOL_SIZE = 4
pytestmark = pytest.mark.skipif(not (SERVER and PGBOUNCER), reason="needs ERSTWHILE_TEST_POSTGRES and pgbouncer")


@contextmanager
def pooler(folder, mode):
    """The URL of the test database behind PgBouncer."""
    server = urlsplit(SERVER)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "users").write_text(f'"{server.username}" "{server.password}"\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={server.hostname} port={server.port or 5432}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = scram-sha-256\nauth_file = {folder / 'users'}\n"
        f"pool_mode = {mode}\ndefault_pool_size = {POOL_SIZE}\nserver_round_robin = 1\n"
    )
    not_root = ["-u", "nobody"] if os.geteuid() == 0 else []
    with subprocess.Popen([PGBOUNCER, "-q", *not_root, folder / "pgbouncer.ini"]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            yield f"postgresql://{server.username}:{server.password}@127.0.0.1:{port}{server.path}"
        finally:
            process.kill()


def through(url, location):
    return f"{url}?{urlsplit(location).query}"


def sessions(url):
    """What another program finds on each of the pooler's server connections."""
    query = (
        "SELECT array(SELECT name FROM pg_prepared_statements UNION SELECT name FROM pg_settings"
        " WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding'))"
    )
    together = threading.Barrier(POOL_SIZE, timeout=30)

    def look(_):
        with psycopg.connect(url) as connection:
            (found,) = connection.execute(query).fetchone()
            together.wait()
            return found

    with ThreadPoolExecutor(POOL_SIZE) as pool:
        return list(pool.map(look, range(POOL_SIZE)))


@pytest.fixture
def url(tmp_path):
    with pooler(tmp_path, "transaction") as url:
        sessions(url)  # opens every server connection
        yield url


@pytest.fixture
def location():
    with scratch_location(SERVER) as location:
        yield location


def test_two_stores_stay_apart_and_leave_nothing_in_the_sessions(url, location, no_models):
    with (
        scratch_location(SERVER) as other,
        Memory(through(url, location), settings=no_models) as bakery,
        Memory(through(url, other), settings=no_models) as garage,
    ):
        for number in range(8):
            loaf = bakery.remember(f"Shelf {number} holds the rye.")
            tyre = garage.remember(f"Shelf {number} holds the tyres.")
            assert [memory.recall(f"shelf {number}").hits[0].id for memory in (bakery, garage)] == [loaf.id, tyre.id]
        garage.forget(tyre.id)
        with direct(location) as first, direct(other) as second:
            query = "SELECT count(*) FILTER (WHERE text LIKE '%rye.'), count(*) FROM records"
            assert [store.execute(query).fetchone() for store in (first, second)] == [(8, 8), (0, 7)]
    assert sessions(url) == [[]] * POOL_SIZE


def test_writers_take_turns(url, location):
    def count(_):
        with closing(open_store(through(url, location))) as store:
            for _ in range(10):
                with store.writing():
                    (so_far,) = store.rows("SELECT count(*) FROM settings WHERE name LIKE 'turn %'")[0]
                    state.save_setting(store, f"turn {so_far}", "taken")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(count, range(3)))
    with direct(location) as connection:
        assert connection.execute("SELECT count(*) FROM settings WHERE name LIKE 'turn %'").fetchone() == (30,)


@pytest.mark.parametrize("pooled", [True, False])
def test_a_table_in_use_is_rewritten_later_and_never_passed_over(url, location, pooled, monkeypatch):
    monkeypatch.setattr(database, "WRITE_WAIT", 0.5)
    with closing(open_store(through(url, location) if pooled else location)) as store, direct(location) as reader:
        file = "SELECT pg_relation_filenode('records')"
        before = reader.execute(file).fetchone()
        with reader.transaction():
            reader.execute("SELECT FROM records")
            with pytest.raises(StoreError, match="records is in use"):
                store.vacuum("records", full=True)
        store.vacuum("records", full=True)
        assert reader.execute(file).fetchone() != before


def test_session_pooling_works(tmp_path, location, no_models):
    with pooler(tmp_path, "session") as url, Memory(through(url, location), settings=no_models) as memory:
        record = memory.remember("The lift is serviced in May.")
        assert memory.recall("lift").hits[0].id == record.id


def test_statement_pooling_is_refused_by_name(tmp_path, location):
    with pooler(tmp_path, "statement") as url, pytest.raises(StoreError, match="statement pooling"):
        open_store(through(url, location))
