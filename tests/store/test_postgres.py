"""What only PostgreSQL has: URLs, passwords, roles and connections."""

import os
import socket
import traceback
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest

from erstwhile import Memory
from erstwhile.errors import ErstwhileError, StoreError
from erstwhile.store import open_store, passages, state

pytest.importorskip("psycopg", reason="needs the extra erstwhile[postgres]")
from postgres_support import direct, schema_of, scratch_location

from erstwhile.store.postgres.address import Address
from erstwhile.store.postgres.database import MOST_READERS

SECRET = "hunter" + "Two"


@pytest.fixture
def location():
    if not (url := os.environ.get("ERSTWHILE_TEST_POSTGRES")):
        pytest.skip("needs a PostgreSQL server in ERSTWHILE_TEST_POSTGRES; scripts/postgres starts one")
    with scratch_location(url) as scratch:
        yield scratch


@pytest.fixture
def deaf_port():
    """A port of our own that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def failure(url):
    with pytest.raises(ErstwhileError) as caught:
        Memory(url)
    return "".join(traceback.format_exception(caught.value))


def as_role(location, role, password):
    return f"postgresql://{role}:{password}@{location.rpartition('@')[2]}"


@pytest.mark.parametrize("form", ["ada:{0}@{1}/db", "ada@{1}/db?password={0}", "ada@{1}/db?pass%77ord={0}"])
def test_an_unreachable_server_is_named_without_the_password(form, deaf_port):
    shown = failure("postgresql://" + form.format(SECRET, f"127.0.0.1:{deaf_port}"))
    assert f"127.0.0.1:{deaf_port}" in shown and "refused" in shown and SECRET not in shown


@pytest.mark.parametrize(
    "rest",
    ["a:x@{0}@host/db", "a:{0}/x@host/db", "a:{0}?x@host/db", "a:{0}%zz@host/db", "a:{0}@[::1/db", "a:{0}/db"],
)
def test_a_malformed_url_is_refused_without_the_password(rest):
    with pytest.raises(ErstwhileError, match="percent-encoded") as caught:
        Address("postgresql://" + rest.format(SECRET))
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_a_server_that_never_answers_is_given_up_on():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "timeout" in failure(f"postgresql://ada@127.0.0.1:{silent.getsockname()[1]}/db?connect_timeout=2")


def test_the_url_names_the_schema():
    queries = ("", "?schema=team_1", "?options=-c%20search_path%3Dlab,public")
    assert [Address(f"postgresql://host/db{query}").schema for query in queries] == ["erstwhile", "team_1", "lab"]
    with pytest.raises(ErstwhileError, match="schema"):
        Address('postgresql://host/db?schema=a"b')


def test_no_password_is_shown_whether_right_or_wrong(location):
    shown = failure(as_role(location, "nobody_at_all", SECRET))
    assert "nobody_at_all" in shown and SECRET not in shown
    with Memory(location) as memory:
        assert f":{urlsplit(location).password}@" not in f"{memory!r} {memory.location} {vars(memory.engine.store)}"


def test_cut_connections_are_replaced(location):
    name = uuid.uuid4().hex
    cut = f"SELECT count(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity WHERE application_name = '{name}'"
    with closing(open_store(f"{location}&application_name={name}")) as store, direct(location) as admin:
        assert admin.execute(cut).fetchone() == (1,)
        state.save_setting(store, "kept", "1")
        store.clock.stamp = lambda: admin.execute(cut)  # the last thing before the commit
        with pytest.raises(StoreError, match="may or may not"):
            state.save_setting(store, "lost", "1")
        assert store.rows("SELECT name FROM settings") == [("kept",)]


def test_many_threads_share_a_few_connections(store):
    with ThreadPoolExecutor(30) as pool:
        backends = set(pool.map(lambda _: store.rows("SELECT pg_backend_pid() FROM pg_sleep(0.02)")[0], range(60)))
    assert 1 < len(backends) <= MOST_READERS


def test_a_swallowed_failure_is_not_reported_as_a_commit(store):
    with pytest.raises(StoreError, match="nothing of this write was kept"), store.writing():
        state.save_setting(store, "lost", "1")
        with suppress(StoreError):
            store.run("INSERT INTO counters VALUES ('edition', 1)")


def test_a_role_that_may_only_select_can_recall(location, no_models):
    schema = role = schema_of(location)
    with Memory(location, settings=no_models) as memory:
        record = memory.remember("The lift is serviced in May.")
    with direct(location) as admin:
        admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{SECRET}'; GRANT USAGE ON SCHEMA {schema} TO {role}")
        try:
            admin.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA {schema} TO {role}")
            with Memory(as_role(location, role, SECRET), settings=no_models) as memory:
                assert memory.recall("lift").hits[0].id == record.id
                with pytest.raises(StoreError, match="permission denied"):
                    memory.remember("Not allowed.")
                with pytest.raises(StoreError, match="owner"):
                    memory.engine.store.scrub()
        finally:
            admin.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")


def test_scrub_removes_deleted_text_from_the_servers_files(location, no_models):
    def traces():
        admin.execute("CHECKPOINT")
        query = (
            "SELECT relname FROM pg_class WHERE relkind IN ('r', 'i') AND relnamespace = current_schema()::regnamespace"
            " AND position('zebrawood' IN pg_read_binary_file(pg_relation_filepath(oid))) > 0 UNION ALL"
            " SELECT tablename FROM pg_stats s WHERE schemaname = current_schema() AND s::text LIKE '%zebrawood%'"
        )
        return admin.execute(query).fetchall()

    with Memory(location, settings=no_models) as memory, direct(location) as admin:
        store = memory.engine.store
        memory.remember("The desk is zebrawood.", session="zebrawood")
        kept = memory.remember("The shelf is pine.", session="pine")
        admin.execute("ANALYZE records")
        with store.writing():
            passages.delete(store, [1])
            store.run("DELETE FROM records WHERE n = 1")
        assert traces()
        store.scrub()
        assert not traces()
        assert memory.recall("shelf").hits[0].id == kept.id
