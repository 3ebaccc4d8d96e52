"""The store in one schema of a PostgreSQL database with pgvector."""

from erstwhile.store.postgres.store import PostgresStore

__all__ = ["PostgresStore"]
