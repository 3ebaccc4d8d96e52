import json
import re
import stat
from collections import Counter

import pytest
from faults.support import finish

from erstwhile import ErstwhileError, Memory
from erstwhile.store import migrations, promises, tables
from erstwhile.types import plain
from erstwhile.upkeep import files
from erstwhile.upkeep.doctor import doctor

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2hJ4"


def swap(one, other, folder):
    paths = one.export(folder / "one.jsonl").path, other.export(folder / "other.jsonl").path
    assert not one.ingest(paths[1]).problems
    assert not other.ingest(paths[0]).problems


def test_every_table_is_exported_or_listed_as_derived():
    schema = "\n".join(path.read_text() for path in migrations.SCHEMA.rglob("*.sql"))
    created = Counter(re.findall(r"CREATE (?:VIRTUAL )?TABLE (\w+)", schema))
    left = created - Counter(re.findall(r"DROP TABLE (\w+)", schema))
    assert {*left, "erstwhile_format"} == {*tables.BY_NAME, *tables.COPIED, *tables.LOCAL}


def test_every_column_is_exported(another):
    store = another().engine.store
    for table in tables.EXPORTED:
        derived = {"facts": ("source", "at"), "corrections": ("place",)}.get(table.name, ("n",))
        columns = {row[1]: row for row in store.rows(f"PRAGMA table_info({table.name})") if row[1] not in derived}
        assert set(columns) == set(table.columns), table.name
        assert {name for name, row in columns.items() if not row[3] and not row[5]} == set(table.optional)


def test_an_export_rebuilds_the_store(full, new_location, contents, tmp_path):
    full.facts.set("lease", "signed", at="2025-01-01")
    full.forget(full.facts.set("lease", "cancelled", at="2025-02-01").id)
    for state in ("open", "paid"):
        full.remember("Order 12", ref="order", meta={"state": state})
    full.profile.pin(full.update("order", "Order 21"))
    done = full.intentions.complete(full.intentions.add("Pay order 12").id)
    promises.cite(full.engine.store, done.id, 1, full.engine.require(full.remember("Paid.").id).n, (0, 5))
    assert [table.name for table in tables.EXPORTED if not tables.count(full.engine.store, table.name)] == []
    exported = full.export(tmp_path / "all.jsonl")
    assert stat.S_IMODE(exported.path.stat().st_mode) == 0o600
    location = new_location()
    with Memory(location) as rebuilt:
        result = rebuilt.ingest(exported.path)

        assert (result.added, result.problems) == (exported.records, [])
        assert contents(rebuilt) == contents(full)
        for read in (
            lambda m: list(m.records()),
            lambda m: m.facts.history("cutoff"),
            lambda m: m.intentions.due(),
            lambda m: m.intentions.open(),
            lambda m: m.handover().text,
            lambda m: [one.text for one in m.intentions.signal("deploy")],
            lambda m: [one.text for one in m.intentions.tick()],
            lambda m: m.recall("Who supplies our flour?").hits[0].id,
        ):
            assert plain(read(rebuilt)) == plain(read(full))
        again = rebuilt.ingest(exported.path)
        assert (again.added, again.unchanged) == (0, exported.records)
        assert rebuilt.intentions.tick() == []
    assert not doctor(location).damaged


def test_swapping_exports_gives_the_union_less_what_either_forgot(full, another, contents, tmp_path):
    other = another()
    swap(full, other, tmp_path)
    stale = other.export(tmp_path / "stale.jsonl").path
    full.remember("Only here")
    other.remember("Only there")
    other.recall("shed key")
    full.forget(search="shed key")
    other.forget(search="mixer")
    other.forget(session="s1", scope="ada/bakery")
    full.intentions.complete(full.intentions.due()[0].id)

    swap(full, other, tmp_path)
    full.ingest(stale)

    def untimed(memory):  # each store buries a derived entry when it learns of it
        return [line for line in contents(memory) if '"forgotten"' not in line]

    assert untimed(full) == untimed(other)
    everything = "".join(contents(full))
    assert all(words in everything for words in ("Only here", "Only there", "Maud"))
    assert not any(words in everything for words in ("shed key", "mixer", "Harlow", "Draw the zones"))
    assert other.intentions.due() == []
    assert b"shed key" not in b"".join(path.read_bytes() for path in tmp_path.glob("other.db*"))


def test_the_later_review_of_a_link_stands(another, tmp_path):
    one, other = another("one"), another()
    old = one.remember("The port is 80.", at="2025-01-01")
    one.remember("The port is 81.", at="2025-02-01", supersedes=old.id)
    swap(one, other, tmp_path)
    other.links.undo(other.links.list()[0].id)
    swap(one, other, tmp_path)
    assert one.get(old.id).state == other.get(old.id).state == "current"


def test_one_turn_captured_by_both_stores_stays_one(another, tmp_path):
    one, other = another("one"), another()
    one.remember_many([{"text": "Ship it", "at": "2025-01-01T10:00:00", "keys": ["turn"]}])
    other.remember_many([{"text": "Ship it", "at": "2025-01-01T10:00:02", "keys": ["turn"]}])
    other.remember("Hold it", supersedes=next(other.records()).id)
    swap(one, other, tmp_path)
    assert [(r.text, r.state) for r in one.records()] == [("Ship it", "superseded"), ("Hold it", "current")]


def test_a_scoped_export_holds_nothing_from_above_or_beside(full, another, tmp_path):
    full.intentions.complete(full.intentions.add("Ring Maud", on_event="sunday").id)
    text = full.export(tmp_path / "part.jsonl", scope="ada/bakery").path.read_text("utf-8")
    assert "Maud" not in text
    assert "shed" not in text
    other = another()
    assert not other.ingest(tmp_path / "part.jsonl").problems
    assert other.facts.get("cutoff").value == {"hour": 18}
    assert len(other.links.list()) == len(full.links.list())
    assert len(other.intentions.due()) == 1


def test_secrets_are_masked_on_the_way_in(full_file, another, tmp_path):
    with Memory(full_file) as memory:
        path = memory.export(tmp_path / "all.jsonl").path
    text = path.read_text("utf-8")
    for words in ("Harlow Mill", '"flour", 1.5', "Order rye", "commit 4f2a9c1", "Launch deliveries", "assistant"):
        assert words in text
        text = text.replace(words, f'"{TOKEN}", 1.5' if '"' in words else f"{words} {TOKEN}")
    path.write_text(text, "utf-8")
    other = another()

    assert not other.ingest(path).problems

    assert TOKEN.encode() not in b"".join(file.read_bytes() for file in tmp_path.glob("other.db*"))
    assert next(record for record in other.records() if "Harlow" in record.text).state == "superseded"
    assert not doctor(other.location).damaged


def test_bad_lines_are_reported_and_the_rest_go_in(another, tmp_path):
    one, other = another("one"), another()
    one.remember_many({"text": f"Note {n}", "ref": n} for n in range(7))
    path = one.export(tmp_path / "all.jsonl").path
    header, *lines = path.read_text().splitlines()
    for place, change in enumerate(({"source": "boss"}, {"at": "soon"}, {"table": "records; --"}, {"meta": 3})):
        lines[place] = json.dumps(json.loads(lines[place]) | change)
    path.write_text("\r\n".join([header, *lines[:5], lines[5][:30]]), "utf-16")

    result = other.ingest(path)

    assert result.added == 1
    assert [problem.split(": ")[0].rpartition(".jsonl")[2] for problem in result.problems] == [
        *(":2", ":3", ":4", ":5", ":7", "")
    ]
    assert "6 of its 7 rows" in result.problems[-1]


def test_a_schedule_that_cannot_be_followed_is_refused(another, tmp_path):
    one, other = another("one"), another()
    one.intentions.add("Clean the mixer", due="every Monday at 7")
    path = one.export(tmp_path / "all.jsonl").path
    path.write_text(path.read_text().replace("FREQ=WEEKLY", "FREQ=SOMETIMES"))
    assert len(other.ingest(path).problems) == 1
    assert other.intentions.all() == []


def test_a_newer_export_is_refused(another, tmp_path):
    (tmp_path / "new.jsonl").write_text('{"erstwhile_export": 99}\n{"table": "records"}\n')
    result = another().ingest(tmp_path / "new.jsonl")
    assert result.failed == 1
    assert "newer" in result.problems[0]


def test_markdown_is_readable_and_inert(full, tmp_path):
    full.remember("<script>x</script> ![a](http://example.invalid/a.png)\n# Not a heading \x1b[31m", speaker="<b>")
    text = full.export(tmp_path / "all.md").path.read_text("utf-8")
    assert "> We buy our flour from Harlow Mill.\n" in text
    assert "**superseded** by" in text
    assert "- Pay the miller (due, " in text
    assert not re.search(r"<script|<b>|\]\(http|^# Not|\x1b", text, re.MULTILINE)


def test_an_export_never_replaces_a_store(another, tmp_path):
    one, other = another("one"), another()
    other.remember("Kept")
    for target in (one.location, one.location + "-wal", other.location, tmp_path, ""):
        with pytest.raises(ErstwhileError):
            one.export(target)
    assert [record.text for record in other.records()] == ["Kept"]
    assert not list(tmp_path.glob("*.part"))


@pytest.mark.parametrize("name", ["recipes.md", "ledger.jsonl"])
def test_an_export_replaces_only_an_export_unless_forced(another, tmp_path, name):
    memory, path = another(), tmp_path / name
    memory.remember("Proof the dough overnight.", scope="bakery")
    path.write_text('{"dish": "soup"}\n')
    with pytest.raises(ErstwhileError, match="is not an export"):
        memory.export(path)
    assert path.read_text() == '{"dish": "soup"}\n'
    memory.export(path, overwrite=True)
    memory.remember("Score it twice.", scope="bakery")
    memory.export(path, scope="bakery")
    for empty, scope in ((memory, "backery"), (another("empty"), None)):
        with pytest.raises(ErstwhileError, match="holds nothing"):
            empty.export(path, scope=scope)
    assert "Score it twice" in path.read_text()
    for _ in range(2):
        assert memory.export(tmp_path / f"none-{name}", scope="garden").records == 0


def test_what_a_killed_export_left_is_cleared_by_the_next_but_a_running_one_is_not(another, tmp_path):
    memory, folder = another(), tmp_path / "out"
    memory.remember("Proof the dough overnight.")
    assert finish("export", memory.location, folder / "killed.jsonl")[0] == 9
    assert list(folder.iterdir())
    with files.writing(folder / "slow.txt") as draft:
        memory.export(folder / "all.jsonl")
        draft.write_text("finished")
    assert sorted(path.name for path in folder.iterdir()) == ["all.jsonl", "slow.txt"]


def test_an_export_of_one_scope_has_no_tombstone_of_another(memory, tmp_path):
    for user in ("li", "tom"):
        memory.remember("Kept", scope=f"users/{user}")
        memory.forget(memory.remember(f"Gone for {user}", scope=f"users/{user}").id)

    def tombstones(scope):
        lines = memory.export(tmp_path / "part.jsonl", scope=scope).path.read_text().splitlines()
        return {line for line in lines if '"forgotten"' in line}

    assert tombstones("users/li") and tombstones("users/tom").isdisjoint(tombstones("users/li"))
    assert tombstones("users") == tombstones("users/li") | tombstones("users/tom")
