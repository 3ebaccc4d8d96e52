"""Fill a store with every kind of data, all of it invented."""

from pathlib import Path

SCOPE = "ada/bakery"


def fill(memory, folder):
    """Put something in every table that an export carries."""
    _records(memory, folder)
    _agenda(memory)
    memory.forget(memory.remember("The safe's code is on the blue card.", at="2025-01-01", scope=SCOPE).id)


def _records(memory, folder):
    def say(text, at, **more):
        said = {"speaker": "Ada", "session": "s1", "source": "operator", "kind": "message", "scope": SCOPE}
        return memory.remember(text, at=at, **(said | more))

    old = say("We buy our flour from Harlow Mill.", "2025-02-03", ref="flour-1", meta={"tags": ["flour", 1.5, None]})
    new = say("We now buy our flour from Stonebridge Farm.", "2025-06-02", supersedes=old.id)
    rumour = say("Their flour comes from abroad.", "2025-06-03", source="external", speaker=None, supersedes=new.id)
    cause = say("The payment webhook timed out (BAKE-113).", "2025-04-18", speaker="assistant", source="agent")
    say("We baked forty buns too many. 多すぎた 🍞\u2028\n\tSorry!", "2025-04-19", caused_by=cause.id)
    say("The oven is out of order this week.", "2025-05-01", ttl="7d")
    memory.retire(say("Try a blue awning.", "2025-05-02").id)
    memory.remember("Ada's sister is called Maud.", at="1969-07-20T20:17:40.000001Z")
    memory.remember("The shed key hangs by the door.", at="2025-03-01", scope="ada/garden", session="s1")
    memory.links.undo(next(link.id for link in memory.links.list() if link.later.id == rumour.id))
    memory.facts.set("cutoff", 20, at="2025-02-03", scope=SCOPE)
    memory.facts.set("cutoff", {"hour": 18}, at="2025-09-15", valid_from="2025-09-01", scope=SCOPE)
    memory.facts.set("van", None, at="2025-03-01", valid_to="2025-04-01", scope=SCOPE)
    memory.beliefs.add("Ada prefers local suppliers.", subject="Ada", support=[new.id], at="2025-06-04", scope=SCOPE)
    notes = Path(folder) / "notes.md"
    notes.write_text("# Proofing\n\nThe sourdough rests for fourteen hours in the cold room.\n", encoding="utf-8")
    memory.ingest(notes, scope=SCOPE)


def _agenda(memory):
    intentions, priorities = memory.intentions, memory.priorities
    first = intentions.add("Order rye", due="2025-07-01T09:00Z", at="2025-06-20", scope=SCOPE)
    intentions.tick("2025-07-02")
    intentions.complete(first.id)
    intentions.add("Pay the miller", due="2025-08-01T09:00Z", at="2025-06-20", after=first.id, scope=SCOPE)
    intentions.add("Clean the mixer", due="every Monday at 7", scope=SCOPE)
    intentions.add("Tell the customers", on_event="deploy", scope=SCOPE)
    intentions.add("Hire a driver", when={"key": "orders", "op": ">", "value": 200}, scope=SCOPE)
    priorities.close(priorities.pin("Stop duplicate orders", scope=SCOPE).id, evidence="commit 4f2a9c1")
    priorities.pin("Keep the allergen labels right", scope=SCOPE)
    memory.work.save(session="s1", goal="Launch deliveries", plan=["Draw the zones", "Price them"], scope=SCOPE)
    memory.work.save(session="s1", in_progress=["Draw the zones"], scope=SCOPE)
    memory.handover(session="s2", scope=SCOPE)
