"""Scratch stores on a real PostgreSQL server."""

import uuid
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import psycopg


@contextmanager
def scratch_location(url):
    """The URL of a new, empty store: a schema of its own, which is dropped afterwards."""
    schema = f"scratch_{uuid.uuid4().hex}"
    location = f"{url}{'&' if '?' in url else '?'}schema={schema}"
    try:
        yield location
    finally:
        with direct(location) as connection:
            connection.execute("SET lock_timeout = '30s'; SET synchronous_commit = off")
            connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


def schema_of(location):
    return parse_qs(urlsplit(location).query)["schema"][0]


def direct(location):
    """A plain connection to a scratch store, for looking or meddling behind erstwhile's back."""
    url = location[: location.rindex("schema=") - 1]
    return psycopg.connect(url, autocommit=True, options=f"-c search_path={schema_of(location)},public")
