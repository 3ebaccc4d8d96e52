"""Real stores and real models. Nothing here touches the user's own store."""

import os
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack
from dataclasses import replace

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from erstwhile import Memory, Settings

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

MODEL_CACHE = str(Settings().cache)
POSTGRES = os.environ.get("ERSTWHILE_TEST_POSTGRES")


@pytest.fixture(autouse=True, scope="session")
def _own_environment(tmp_path_factory):
    # A resident process ends when its socket is removed. pytest's own paths are too long for one.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(prefix="ew") as runtime:
        for name in [name for name in os.environ if name.startswith("ERSTWHILE_") and "_TEST_" not in name]:
            if name != "ERSTWHILE_MODELS":
                patch.delenv(name)
        patch.setenv("ERSTWHILE_CACHE", MODEL_CACHE)
        patch.setenv("ERSTWHILE_RUNTIME", runtime)
        patch.setenv("ERSTWHILE_TZ", "UTC")
        patch.setenv("ERSTWHILE_DATE_ORDER", "dmy")
        patch.setenv("ERSTWHILE_DB", str(tmp_path_factory.mktemp("default") / "memory.db"))
        yield


@pytest.fixture
def db(tmp_path):
    """The path of a SQLite store that does not exist yet."""
    return str(tmp_path / "memory.db")


@pytest.fixture(params=["sqlite", "postgres"])
def new_location(request, tmp_path):
    """Makes locations for new stores. A test that uses this, `location` or `memory` runs on both databases."""
    if request.param == "sqlite":
        yield lambda: str(tmp_path / f"{uuid.uuid4().hex}.db")
        return
    if not POSTGRES:
        pytest.skip("needs a PostgreSQL server in ERSTWHILE_TEST_POSTGRES; scripts/postgres starts one")
    from postgres_support import scratch_location

    with ExitStack() as stack:
        yield lambda: stack.enter_context(scratch_location(POSTGRES))


@pytest.fixture
def location(new_location):
    return new_location()


@pytest.fixture
def memory(location):
    with Memory(location) as opened:
        yield opened


@pytest.fixture
def no_models(tmp_path):
    """Settings of a machine with no network and no cached model."""
    return replace(Settings(), cache=tmp_path / "no-models", models=None, offline=True)


@pytest.fixture
def run(db):
    """Runs the real command on `db` and returns the finished process, having checked its exit status."""

    def run(*arguments, status=0, stdin=None, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "erstwhile", *map(str, arguments)],
            input=stdin or "",
            env={**os.environ, "ERSTWHILE_DB": db, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == status, done.stderr or done.stdout
        assert "Traceback" not in done.stderr
        return done

    return run
