"""Small histories among unrelated notes. All sample text is invented."""

from datetime import UTC, datetime, timedelta

START = datetime(2026, 1, 5, 9, tzinfo=UTC)
NOW = START + timedelta(days=200)
OTHER = (
    "The recycling is collected on Mondays.",
    "We repainted the stairwell.",
    "The scanner needs a new cable.",
    "My uncle is learning the oboe.",
    "Backups are tested every quarter.",
    "The ferry leaves from pier two.",
)


def tell(memory, *texts, apart=timedelta(days=20), **options):
    memory.remember_many({"text": text, "at": START - timedelta(days=9)} for text in OTHER)
    options = {"source": "operator", "kind": "message"} | options
    return [memory.remember(text, at=START + place * apart, **options).id for place, text in enumerate(texts)]


def chat(memory, *texts):
    tell(memory)
    sides = [{"source": "operator", "speaker": "user"}, {"source": "agent", "speaker": "assistant"}]
    return [
        memory.remember(text, at=START + timedelta(minutes=n), kind="message", session="s", **sides[n % 2]).id
        for n, text in enumerate(texts)
    ]
