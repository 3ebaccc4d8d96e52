"""`AsyncMemory`."""

import asyncio
import inspect

import pytest

from erstwhile import AsyncMemory, ErstwhileError, Memory


def test_it_has_every_call_of_memory_with_the_same_arguments(db):
    with Memory(db) as memory:
        for name in (name for name in dir(memory) if not name.startswith("_") and name != "engine"):
            own, mirrored = getattr(memory, name), getattr(AsyncMemory(memory), name)
            if inspect.ismethod(own):
                assert inspect.signature(mirrored).parameters == inspect.signature(own).parameters, name
                assert inspect.iscoroutinefunction(mirrored) or inspect.isasyncgenfunction(mirrored), name


def test_calls_parts_and_errors(location):
    async def main():
        async with AsyncMemory(location) as memory:
            await asyncio.gather(*(memory.remember(f"Locker {n} is empty.", wait=False) for n in range(8)))
            await memory.remember_many(({"text": f"Row {n}"} for n in range(600)), wait=False)
            assert len({record.id async for record in memory.records()}) == 608
            priority = await memory.priorities.pin("Find the key")
            assert (await memory.priorities.close(priority.id, evidence="Found")).closed_at
            with pytest.raises(ErstwhileError, match="text"):
                await memory.remember("")

    asyncio.run(main())


def test_the_loop_runs_on_while_a_write_waits_for_the_store(db):
    async def main(holder):
        async with AsyncMemory(db) as memory:
            with holder.engine.store.writing():
                write = asyncio.create_task(memory.remember("Late.", wait=False))
                await asyncio.sleep(0.2)
                assert not write.done()
            return await write

    with Memory(db) as holder:
        assert holder.get(asyncio.run(main(holder)).id).text == "Late."


def test_within_binds_it_and_leaves_the_parent_open(db):
    async def main():
        async with AsyncMemory(db) as memory:
            async with await memory.within("users/ada") as ada:
                assert (await ada.facts.set("diet", "vegan")).scope == ada.scope == "users/ada"
                with pytest.raises(ErstwhileError, match="outside"):
                    await ada.recall("What does Bob eat?", scope="users/bob")
            assert (await memory.facts.get("diet")).value == "vegan"

    asyncio.run(main())


def test_an_applications_calls(location):
    chat = [{"role": "user", "content": "I'm allergic to peanuts."}, {"role": "assistant", "content": "Noted."}]

    async def main():
        async with AsyncMemory(location) as memory:
            ada = await memory.within("users/ada")
            assert (await ada.add(chat, session="s", meta={"topic": "diet"})).added == 2
            assert "peanuts" in (await ada.context([{"role": "user", "content": "One satay, please."}])).text
            (item,) = (await memory.profile(scope="users/ada")).items
            await ada.profile.pin(item)
            await ada.profile.correct(item, "I'm allergic to cashews.")
            assert [(one.text, one.pinned) for one in (await ada.profile()).items] == [
                ("I'm allergic to cashews.", True)
            ]
            await ada.remember("Table 4.", ref="table")
            assert await ada.update(ref="table", text="Table 5.") == await ada.get(ref="table")
            last = ada.records(where={"topic": "diet"}, newest_first=True, limit=1)
            assert [record.text async for record in last] == ["Noted."]
            with pytest.raises(ErstwhileError, match="near"):
                await anext(ada.records(where={"topic": {"near": 1}}))
            assert await memory.scopes() == ["users/ada"]

    asyncio.run(main())
