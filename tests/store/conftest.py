import pytest

from erstwhile.store import open_store


@pytest.fixture
def store(location):
    opened = open_store(location)
    yield opened
    opened.close()
