"""A tenant among its neighbours, and every row of theirs that it must leave alone. The texts are invented."""

import uuid
from types import SimpleNamespace

from erstwhile.store.scopes import hashed
from erstwhile.versions import pairs

TENANT, SIBLING, ABOVE = "flats/ada", "flats/ada2", "flats"
HIDDEN = "Zanzibar"
QUESTION = "Where does Quentin keep the launch plan?"
NOWHERE = SimpleNamespace(
    **{"old": "a" * 16, "new": "b" * 16, "retired": "c" * 16, "link": f"{'b' * 16}-{'a' * 16}-s"},
    **{"intention": "d" * 16, "other": "e" * 16, "priority": "f" * 16, "item": "g" * 16},
)
REF, TOPIC = "notes/7", {"topic": "launch"}
CHAT = [
    {"role": "user", "content": "I'm allergic to peanuts."},
    {"role": "assistant", "content": "Noted. I'll send the menu tomorrow."},
    {"role": "user", "content": "Where is it kept, the launch plan?"},
]
_OWNED_THROUGH = {
    "intention": "id FROM intentions",
    "priority": "id FROM priorities",
    "query": "id FROM queries",
    "item": "id FROM work_items",
    **dict.fromkeys(("later", "belief", "record"), "n FROM records"),
}


def furnish(memory, scope, word):
    """A bit of everything, under the session, ref, meta, keys and events that every scope uses. Returns the ids."""
    here, said = {"scope": scope}, {"scope": scope, "session": "s", "origin": "/notes/plan.txt"}
    old = memory.remember(f"Quentin keeps the launch plan in {word}.", **said)
    new = memory.remember(f"Quentin keeps the launch plan in {word} Town.", **said, supersedes=old.id)
    retired = memory.retire(memory.remember(f"{word} was retired.", **said, caused_by=new.id).id)
    memory.remember(f"The locker is in {word}.", ref=REF, meta=TOPIC, **said)
    memory.beliefs.add(f"Quentin likes {word}.", subject="Quentin", support=new.id, **here)
    memory.facts.set("plan", word, **here)
    memory.work.save(goal=word, plan=[f"Map {word}"], session="s", **here)
    memory.intentions.add(f"Leave {word}", due="2025-01-01", **here)
    step = memory.work.mark(f"Survey {word} {uuid.uuid4().hex[:6]}", "todo", **here)
    return SimpleNamespace(
        **{"old": old.id, "new": new.id, "retired": retired.id, "link": f"{new.id}-{old.id}-s", "item": step.id},
        intention=memory.intentions.add(f"Fly to {word}", on_event="launch", **here).id,
        other=memory.intentions.add(f"Pack for {word}", **here).id,
        priority=memory.priorities.pin(f"Protect {word} {uuid.uuid4().hex[:6]}", **here).id,
    )


def chat(memory, scope, word):
    """The chat that every scope has, with a turn of its own that is pinned to the profile, and logs."""
    memory.add([*CHAT, {"role": "user", "content": f"I live in {word}."}], session="s", scope=scope, meta=TOPIC)
    memory.profile.pin(memory.remember(f"I was born in {word}.", source="operator", scope=scope), scope=scope)
    memory.context(f"Is the launch plan still in {word}?", session="s", scope=scope)
    memory.context("", session=f"{word} chat", scope=scope)


def move_in(memory):
    """Furnish the sibling and the scope above, with logs. Returns the ids of each."""
    above, sibling = furnish(memory, ABOVE, "Lobby"), furnish(memory, SIBLING, HIDDEN)
    chat(memory, SIBLING, HIDDEN)
    memory.recall(QUESTION, scope=SIBLING)
    memory.profile(scope=ABOVE)  # or the tenant's first look would have the reader go through what is shared
    return sibling, above


def rows_of_others(memory, tenant=TENANT):
    """Each table's rows that belong to a scope outside the tenant's."""
    assert memory.trace.flush(30)
    pairs.flush(memory.engine)
    store, columns = memory.engine.store, {}
    if "://" in memory.location:
        listing = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = current_schema()"
    else:
        listing = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    for table, column in store.rows(listing):
        columns.setdefault(table, set()).add(column)
    own = [f"{tenant}/", f"{hashed(tenant)}/"]
    outside = " AND ".join(f"substr(scope || '/', 1, {len(prefix)}) <> ?" for prefix in own)
    tests = {"scope": outside} | {
        name: f"{name} IN (SELECT {key} WHERE {outside})" for name, key in _OWNED_THROUGH.items()
    }
    found = {}
    for table, names in columns.items():
        if test := next((test for name, test in tests.items() if name in names), None):
            found[table] = sorted(map(repr, store.rows(f"SELECT * FROM {table} WHERE {test}", *own)))
    assert all(found[table] for table in ("records", "links", "facts", "intentions", "queries", "surfaced"))
    return found


def gives_away(text, sibling):
    """What `text` holds of the sibling's words, name and ids."""
    return [secret for secret in (HIDDEN, SIBLING, *vars(sibling).values()) if secret.lower() in text.lower()]


def as_if_nowhere(text, ids):
    """`text` with ids that do not exist in place of these."""
    for name, id in vars(ids).items():
        text = text.replace(id, getattr(NOWHERE, name))
    return text
