"""Apply what hooks have spooled."""

from erstwhile.index.engine import Engine

SIGNALS = ("session_start",)


def settle(engine: Engine) -> None:
    """Store whatever hooks have left waiting."""
