"""`Memory` for asyncio. It holds no logic: each call runs the one of `Memory` in a worker thread."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import wraps
from itertools import islice
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from erstwhile.memory import Memory, Names
from erstwhile.settings import Settings
from erstwhile.store import Location

if TYPE_CHECKING:
    from erstwhile.context.profile import Profile

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_PAGE = 500


def _awaitable(
    method: Callable[Concatenate[Memory, _Arguments], _Result],
) -> Callable[Concatenate["AsyncMemory", _Arguments], Coroutine[Any, Any, _Result]]:
    @wraps(method)
    async def call(self: "AsyncMemory", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        return await asyncio.to_thread(lambda: method(self.sync, *args, **kwargs))

    return call


def _iterable(
    method: Callable[Concatenate[Memory, _Arguments], Iterator[_Result]],
) -> Callable[Concatenate["AsyncMemory", _Arguments], AsyncIterator[_Result]]:
    @wraps(method)
    async def call(
        self: "AsyncMemory", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> AsyncIterator[_Result]:
        found = await asyncio.to_thread(lambda: method(self.sync, *args, **kwargs))
        while page := await asyncio.to_thread(lambda: list(islice(found, _PAGE))):
            for entry in page:
                yield entry

    return call


class _Part:
    """One of a memory's objects, such as `facts`, with each of its calls awaitable."""

    def __init__(self, owner: "AsyncMemory", name: str) -> None:
        self._owner, self._name = owner, name

    def __getattr__(self, name: str) -> Callable[..., Coroutine[Any, Any, Any]]:
        if name.startswith("_"):
            raise AttributeError(name)

        async def call(*args: Any, **kwargs: Any) -> Any:
            return await asyncio.to_thread(
                lambda: getattr(getattr(self._owner.sync, self._name), name)(*args, **kwargs)
            )

        return call


class _Profiles(_Part):
    """`profile`, which is a call as well."""

    async def __call__(self, **options: Any) -> "Profile":
        return await asyncio.to_thread(lambda: self._owner.sync.profile(**options))


class AsyncMemory:
    """Takes the arguments of `Memory`, or an open one, and has the same calls. The store opens on first use.

    A call that is cancelled still finishes in its thread, so a cancelled write is either whole or absent.
    """

    def __init__(
        self, location: Location | Memory = None, off: Names = (), *, settings: Settings | None = None
    ) -> None:
        self._borrowed = isinstance(location, Memory)
        self._arguments = location, off, settings
        self._memory: Memory | None = None
        self._opening = threading.Lock()
        self.facts, self.beliefs, self.links = _Part(self, "facts"), _Part(self, "beliefs"), _Part(self, "links")
        self.intentions, self.priorities = _Part(self, "intentions"), _Part(self, "priorities")
        self.work, self.trace, self.profile = _Part(self, "work"), _Part(self, "trace"), _Profiles(self, "profile")

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(lambda: self.sync)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def sync(self) -> Memory:
        """The `Memory` underneath, for code that is not asynchronous."""
        with self._opening:
            if self._memory is None:
                location, off, settings = self._arguments
                self._memory = location if isinstance(location, Memory) else Memory(location, off, settings=settings)
            return self._memory

    @property
    def location(self) -> str:
        """Where the store is, without any password."""
        return self.sync.location

    @property
    def scope(self) -> str | None:
        """The scope that `within` bound this memory to, if it did."""
        return self.sync.scope

    async def within(self, scope: str) -> "AsyncMemory":
        """`Memory.within`. It is awaited like every call, since it may be the one that opens the store."""
        return AsyncMemory(await asyncio.to_thread(lambda: self.sync.within(scope)))

    async def close(self) -> None:
        """Release the store, unless it was handed in open."""
        if self._memory is not None and not self._borrowed:
            await asyncio.to_thread(self._memory.close)

    remember = _awaitable(Memory.remember)
    remember_many = _awaitable(Memory.remember_many)
    add = _awaitable(Memory.add)
    ingest = _awaitable(Memory.ingest)
    catch_up = _awaitable(Memory.catch_up)
    update = _awaitable(Memory.update)
    get = _awaitable(Memory.get)
    records = _iterable(Memory.records)
    scopes = _awaitable(Memory.scopes)
    around = _awaitable(Memory.around)
    recall = _awaitable(Memory.recall)
    ask = _awaitable(Memory.ask)  # type: ignore[arg-type]  # its **options could hold `self`
    sessions = _awaitable(Memory.sessions)
    blame = _awaitable(Memory.blame)
    rules = _awaitable(Memory.rules)
    what_if = _awaitable(Memory.what_if)
    neighbourhood = _awaitable(Memory.neighbourhood)
    context = _awaitable(Memory.context)
    handover = _awaitable(Memory.handover)
    consolidate = _awaitable(Memory.consolidate)
    retire = _awaitable(Memory.retire)
    restore = _awaitable(Memory.restore)
    forget = _awaitable(Memory.forget)
    export = _awaitable(Memory.export)
