"""A store rebuilds what is derived when the analyser or the encoder has changed. The notes are invented."""

import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from datetime import UTC
from hashlib import blake2b
from pathlib import Path

import pytest
from faults.support import finish, whole_texts

import erstwhile
from erstwhile import Memory, Settings
from erstwhile.index import cards, rebuild
from erstwhile.store import derived
from erstwhile.store.records import Row
from erstwhile.upkeep.doctor import doctor

NOTES = ["The van needs new tyres.", "We switched the till to Cobble Pay last week.", "Rye takes 40 minutes."]
WRITER = """
import sys
from erstwhile import Memory
with Memory(sys.argv[1]) as memory:
    memory.remember_many(({"text": f"Pallet {n} left."} for n in range(int(sys.argv[2]))), wait=False)
    memory.remember_many(({"text": text} for text in sys.argv[3:]), wait=sys.argv[2] == "0")
"""


@pytest.fixture(scope="module")
def other_release(tmp_path_factory):
    """Writes to a store with a copy of the package that has one more list of cues, and so another layout of cards."""
    folder = tmp_path_factory.mktemp("release")
    lexicon = shutil.copytree(Path(erstwhile.__file__).parent, folder / "erstwhile") / "language" / "lexicon.py"
    lexicon.write_text(lexicon.read_text().replace("_CUES = {", '_CUES = {"food": "rye spelt",'))

    def write(location, pallets, *texts):
        command = [sys.executable, "-c", WRITER, location, str(pallets), *texts]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(folder)}, check=True)

    return write


def settled(memory):
    deadline = time.monotonic() + 120
    while rebuild.is_pending(memory.engine):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return memory


def scored(memory):
    return [(hit.text, round(hit.score, 2)) for hit in memory.recall("vehicle maintenance").hits]


def test_cards_of_another_analyser_answer_at_once_and_are_rebuilt_unasked(location, other_release, no_models):
    other_release(location, 0, *NOTES)
    assert "indexed again" in next(one.detail for one in doctor(location).findings if one.name == "lag")
    with Memory(location) as memory:
        with memory.engine.store.writing():  # holds the rebuild back
            meanwhile, lag = scored(memory), memory.recall("van").lag.records
            assert NOTES[0] in memory.context("Does the van need tyres?").text
        assert (meanwhile[0][0], lag) == (NOTES[0], 3)
        assert scored(settled(memory)) == meanwhile
        assert not memory.recall("van").lag
    assert whole_texts(location) == NOTES


def test_two_releases_can_write_to_one_store_in_turn(memory, location, other_release):
    memory.remember(NOTES[0])
    other_release(location, 0, NOTES[1])
    assert memory.recall("Which till do we use?").hits[0].text == NOTES[1]
    memory.remember(NOTES[2])
    settled(memory)
    assert whole_texts(location) == NOTES


def test_a_killed_rebuild_goes_on_from_its_last_batch(location, other_release, no_models):
    other_release(location, 1_100)
    assert finish("reindex", location, "INSERT INTO passages", 2)[0] == -signal.SIGKILL
    assert not doctor(location).damaged
    with Memory(location, settings=no_models) as memory:
        memory._rebuilder.close()
        told = []
        assert rebuild.reindex(memory.engine, progress=lambda *step: told.append(step)) == 600
        assert told == [(500, 600), (600, 600)]
    assert len(whole_texts(location)) == 1_100


@pytest.mark.parametrize("change", ["name", "weights"])
def test_a_store_moves_to_another_encoder_and_never_mixes_their_vectors(location, tiny_model, tmp_path, change):
    first = replace(Settings(), encoder=str(tiny_model(tmp_path / "one")), cache=tmp_path / "cache")
    with Memory(location, settings=Settings() if change == "name" else first) as memory:
        memory.remember_many({"text": text} for text in NOTES)
        before = memory.engine.store.rows("SELECT vector FROM passages")
    tiny_model(tmp_path / "one", seed=1)
    with Memory(location, settings=replace(first, cache=tmp_path / "new cache")) as memory:
        with memory.engine.store.writing():
            meanwhile = memory.recall("van tyres")
        assert meanwhile.hits[0].text == NOTES[0] and "another encoder" in meanwhile.notices[0]
        assert not any("semantic" in hit.paths for hit in meanwhile.hits)
        memory.remember("The van is blue.")
        result = settled(memory).recall("van tyres")
        assert not result.notices and not result.lag and "semantic" in result.hits[0].paths
        after = memory.engine.store.rows("SELECT vector FROM passages")
        assert {len(vector) for (vector,) in after} == {32} and set(before).isdisjoint(after)


def test_an_encoder_that_cannot_be_had_costs_no_vectors(memory, location, no_models):
    memory.remember(NOTES[0])
    with Memory(location, settings=replace(no_models, encoder="nobody/none")) as other:
        assert other.catch_up() == 0
    assert not derived.version(memory.engine.store).outdated and not memory.recall("van").lag


def test_a_change_to_how_cards_are_made_comes_with_a_new_fingerprint():
    text = (
        "Dr. Ines Brannock moved to São Paulo last Tuesday; from 1 April she's on INC-113 (see src/app/mainLoop.py, "
        "v2.3.1, 4f2a9c1d). Why? It cost $40, or 12% more, until 2026-03-04 at 9:30! 明日は東京へ行く。\n\n"
    )
    row = Row(
        1, "id", 1_770_000_000_000_000, "Ada", "s", "operator", "message", "a", None, None, 0, None, None, text * 5
    )
    made = cards.make_cards(row, Settings(zone=UTC, date_order="dmy"))
    digest = blake2b(repr(made).encode(), digest_size=4).hexdigest()
    assert (cards.ANALYSER, digest) == ("7861c5e3", "5379ad6d"), "raise cards._REVISION, then record both here"
