"""AsyncMemory: the calls of Memory, awaited. Run it as it is; the store is a temporary file."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from erstwhile import AsyncMemory


async def main(store: Path) -> None:
    async with AsyncMemory(store) as memory:
        await asyncio.gather(
            memory.remember("We buy our flour from Stonebridge Farm.", source="operator"),
            memory.remember("The shop opens at seven on weekdays.", source="operator"),
            memory.facts.set("orders.cutoff", "18:00"),
        )
        found = await memory.recall("Where do we buy flour?")
        print(f"{found.verdict}: {found.hits[0].text}")
        print("Orders close at", (await memory.facts.get("orders.cutoff")).value)


with TemporaryDirectory() as folder:
    asyncio.run(main(Path(folder, "memory.db")))
