"""Start the programs in victim.py, and check a store after something has happened to them."""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

from erstwhile import Settings
from erstwhile.index.engine import Engine
from erstwhile.store import open_store, passages, records
from erstwhile.store.protocol import View
from erstwhile.upkeep.integrity import examine


def start(program, *arguments, prefix=()):
    command = [*prefix, sys.executable, Path(__file__).with_name("victim.py"), program, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def finish(program, *arguments, prefix=()):
    """A program's exit status and the lines that it printed."""
    with start(program, *arguments, prefix=prefix) as process:
        printed = process.communicate(timeout=240)[0]
    return process.returncode, printed.splitlines()


def whole_texts(location):
    """Every stored text, once the database is found sound and its indexes agree with its records."""
    with closing(open_store(location)) as store:
        faults = examine(Engine(store, Settings(), frozenset()))
        assert faults.primary == faults.derived == []
    with closing(open_store(location)) as store, store.reading():
        if "://" not in str(location):
            assert store.rows("PRAGMA integrity_check") == [("ok",)]
            assert store.rows("PRAGMA foreign_key_check") == []
        rows, cards = records.after_number(store, 0, 10**9), passages.after_id(store, 0, 10**9)
        assert {card.record for card in cards} == {row.n for row in rows}
        retired = records.retired(store, None)
        cards = [card for card in cards if card.record not in retired]
        holders = {}
        for card in cards:
            for term in card.posting().terms:
                holders.setdefault(term, set()).add(card.id)
        search = store.search(View())
        assert search.size == len(cards)
        assert [set(ids.tolist()) for ids in search.holding(list(holders), len(cards))] == list(holders.values())
        return [row.text for row in rows]


def under(outer, inner):
    """Whether scope `inner` is `outer` or lies under it. Written apart from the product's own rule, to check it."""
    return outer is None or f"{inner or ''}/".startswith(f"{outer}/")


def sees(reader, written):
    return under(reader, written) or under(written, reader)
