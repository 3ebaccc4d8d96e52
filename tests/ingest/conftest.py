import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Writes a file under a folder of its own: bytes or text as they are, anything else as JSON or JSON Lines."""

    def save(name, content):
        path = tmp_path.resolve() / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            lines = name.endswith(".jsonl")
            content = "".join(json.dumps(row) + "\n" for row in content) if lines else json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def plain_memory(db, no_models):
    """A SQLite store with no encoder, for tests of reading that do not depend on either."""
    from erstwhile import Memory

    with Memory(db, settings=no_models) as opened:
        yield opened
