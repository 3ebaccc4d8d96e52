import pytest
from transcripts import kiln


@pytest.fixture
def worked(memory, tmp_path):
    """A memory with the kiln's three conversations."""
    memory.ingest(kiln(tmp_path / "history"))
    return memory
