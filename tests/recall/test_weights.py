"""Fitting weights and putting them in force."""

import json
from pathlib import Path

import pytest

from erstwhile import ErstwhileError, Memory, Settings
from erstwhile.recall import weights

EXAMS = [Path(__file__).parents[2] / "benchmarks" / "exams" / f"notes-{name}" for name in ("code", "home", "shop")]


def test_weights_fitted_from_nothing_rank_an_exam_that_they_never_saw(run, tmp_path):
    stores, fitted = tmp_path / "stores", tmp_path / "fitted"
    run("bench", "weights", *EXAMS, "--afresh", "--folds", 3, "--keep", stores, "-o", fitted)
    assert (fitted / "notes-home.npz").read_bytes() != (fitted / "weights.npz").read_bytes()
    scored = run("bench", EXAMS[1], "--keep", stores, "--config", f"weights={fitted}", "--json")
    tested, bm25, _ = json.loads(scored.stdout)["sets"][0]["systems"].values()
    assert tested["all"]["hit@1"] > bm25["all"]["hit@1"]


def test_adopted_weights_hold_for_every_reader_until_they_are_reset(location):
    shipped = weights.load(weights.SHIPPED)
    doubting = weights.Weights(shipped.arrays | {"read_verdict.offset": shipped["read_verdict.offset"] - 50})
    with Memory(location) as writer, Memory(location) as reader:
        writer.remember("The kiln fires at 1260 degrees.")
        for adopted, verdict in ((doubting, "nothing"), (None, "found")):
            weights.adopt(writer.engine, adopted)
            assert reader.recall("What temperature does the kiln fire at?").verdict == verdict


def test_a_file_that_is_not_weights_is_named(db, tmp_path):
    (tmp_path / "w.npz").write_text("not weights")
    settings = Settings(weights=tmp_path / "w.npz")
    with Memory(db, settings=settings) as memory, pytest.raises(ErstwhileError, match=r"w\.npz does not hold weights"):
        memory.recall("anything")


def test_weights_for_other_signals_are_refused_by_name(db, tmp_path):
    shipped = weights.load(weights.SHIPPED)
    weights.Weights(shipped.arrays | {"inputs": shipped["inputs"][1:]}).save(tmp_path / "old.npz")
    with Memory(db, settings=Settings(weights=tmp_path / "old.npz")) as memory:
        memory.remember("The kiln is fired on Mondays.")
        with pytest.raises(ErstwhileError, match=r"old\.npz is for another release"):
            memory.recall("kiln")
