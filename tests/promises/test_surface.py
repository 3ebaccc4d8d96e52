"""Nothing in `surface.txt` goes or changes unless an upgrade step in CHANGELOG.md names it, in backticks."""

import re
from pathlib import Path

import pytest
from manual import ROOT
from promises.surface import AREAS

from erstwhile import Memory
from erstwhile.agenda.priorities import Priorities, Priority
from erstwhile.cli import command_line

RECORDED = [line.split("\t") for line in Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines()]


def upgrade_steps(changelog):
    """What is in backticks under the Upgrading headings."""
    sections = re.findall(r"^#+ Upgrading\n(.*?)(?=^#{1,3} |\Z)", re.sub(r"(?s)```.*?```", "", changelog), re.M | re.S)
    return {" ".join(span.split()) for section in sections for span in re.findall(r"`([^`]+)`", section)}


def broken(area, db, changelog=""):
    """The entries that a program written for the release can no longer use, each with the reason."""
    recorded = {name: set("".join(traits).split()) for where, name, *traits in RECORDED if where == area}
    with Memory(db) as memory:
        today = dict(AREAS[area](memory))
    found = dict.fromkeys(recorded.keys() - today.keys(), "is missing")
    for name, traits in today.items():
        owner = re.sub(r"\(\w+\)$|\.\w+(?=\)$)|[ ?][\w-]+$", "", name)  # the call, route or command that takes it
        if lost := recorded.get(name, set()) - traits - {"required"}:
            found[name] = f"has lost: {' '.join(sorted(lost))}"
        elif "required" in traits and name not in recorded and owner in recorded:
            found[name] = "is new and required"
    return {name: found[name] for name in sorted(found.keys() - upgrade_steps(changelog))}


@pytest.mark.parametrize("area", sorted({area for area, *_ in RECORDED}))
def test_the_released_surface_is_kept_or_has_an_upgrade_step(area, db):
    if area in ("langgraph", "agents"):
        pytest.importorskip(area)
    assert broken(area, db, (ROOT / "CHANGELOG.md").read_text("utf-8")) == {}


@pytest.mark.parametrize(
    ("close", "expected"),
    [
        (lambda self, id, evidence=None, *, scope=None: 0, {"source": "is missing"}),
        (lambda self, id, evidence, *, scope=None, source=None: 0, {"evidence": "has lost: optional"}),
        (lambda self, id, evidence=None, *, why, scope=None, source=None: 0, {"why": "is new and required"}),
        (lambda self, id, why=None, evidence=None, *, scope=None, source=None: 0, {"evidence": "has lost: position=2"}),
        (lambda self, id, /, evidence=None, *, scope=None, source=None: 0, {"id": "has lost: keyword"}),
        (lambda self, id=None, evidence=None, scope=None, source=None, why=None: 0, {}),
    ],
)
def test_a_changed_signature_is_noticed(db, monkeypatch, close, expected):
    close.__annotations__["return"] = Priority
    monkeypatch.setattr(Priorities, "close", close)
    found = {name: why for name, why in broken("python", db).items() if name.startswith("Memory.priorities.close(")}
    assert found == {f"Memory.priorities.close({argument})": why for argument, why in expected.items()}


def test_a_removed_call_is_noticed(db, monkeypatch):
    monkeypatch.delattr(Memory, "what_if")
    assert {"Memory.what_if", "Memory.what_if(id)", "Memory.what_if().survives"} <= broken("python", db).keys()


def test_a_removed_flag_needs_its_own_upgrade_step(db, monkeypatch):
    recall = command_line.get_command(None, "recall")
    monkeypatch.setattr(recall, "params", [one for one in recall.params if "--deep" not in one.opts])
    entry = "erstwhile recall --deep"
    assert broken("commands", db)[entry] == "is missing"
    assert entry in broken("commands", db, f"### Upgrading\n- `erstwhile recall`\n### Changed\n- `{entry}` is gone.")
    assert entry not in broken("commands", db, f"### Upgrading\n- `{entry}` is gone: leave it out.")
