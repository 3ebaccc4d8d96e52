import json
from pathlib import Path

from erstwhile import Memory


def count(location):
    with Memory(location) as memory:
        return len(list(memory.records()))


def test_forget_shows_and_asks(call, bakery, db):
    before = count(db)
    for answer in ("n\n", ""):
        assert "hot cross buns" in call("forget", "--session", "easter", stdin=answer, status=1).stdout
    assert "Would forget 5 records" in call("forget", "--session", "easter", "--dry-run", "--yes").stdout
    call("forget", "--yes", status=2)
    assert count(db) == before

    assert "Forgot 5 records" in call("forget", "--session", "easter", stdin="y\n").stdout
    assert json.loads(call("forget", bakery["cutoff-8"][:6], "-y", "--json").stdout)["ids"] == [bakery["cutoff-8"]]
    assert "Nothing matches" in call("forget", "--search", "buns").stdout
    assert count(db) == before - 6


def test_export_backup_and_copy(call, run, bakery, db, tmp_path):
    (tmp_path / "piped.jsonl").write_text(run("export", env={"PYTHONIOENCODING": "ascii"}).stdout, "utf-8")
    call("ingest", tmp_path / "piped.jsonl", "--db", tmp_path / "a.db")
    call("backup", tmp_path / "b.db")
    call("backup", tmp_path / "b.db", status=1)
    call("copy", tmp_path / "b.db", tmp_path / "c.db")
    assert {count(tmp_path / f"{name}.db") for name in "abc"} == {count(db)}
    assert json.loads(call("export", tmp_path / "all.md", "--json").stdout)["format"] == "markdown"
    call("export", "--db", tmp_path / "typo.db", status=1)


def test_doctor_fails_only_for_damage(run, bakery, db, tmp_path):
    home = {"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path), "ERSTWHILE_OFFLINE": "1"}
    unready = json.loads(run("doctor", "--json", env=home | {"ERSTWHILE_CACHE": str(tmp_path / "none")}).stdout)
    assert {one["status"] for one in unready["findings"]} == {"ok", "note"}
    with Memory(db) as memory:
        memory.engine.store.run("DELETE FROM sketches")
    assert "--repair" in run("doctor", env=home, status=1).stdout
    run("doctor", "--repair", env=home)
    Path(db).write_bytes(Path(db).read_bytes()[:-8192])
    assert "memory.salvaged.db" in run("doctor", "--repair", env=home, status=1).stdout
