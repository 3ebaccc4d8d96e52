"""A session for the OpenAI Agents SDK, and a tool with which an agent searches its earlier ones."""

import asyncio
import json
import uuid
from collections.abc import Mapping
from typing import Any, cast

from erstwhile.context.fence import fenced, record_line
from erstwhile.errors import InputError
from erstwhile.index import writer
from erstwhile.index.drafts import make_draft
from erstwhile.index.engine import Engine
from erstwhile.integrations import sessions
from erstwhile.integrations.asynchronous import AsyncMemory
from erstwhile.language.fields import label, storable
from erstwhile.language.secrets import mask, mask_value
from erstwhile.memory import Memory
from erstwhile.recall.results import Verdict
from erstwhile.store.records import Row
from erstwhile.types import Kind, Source, plain

try:
    from agents import FunctionTool, SessionABC, SessionSettings, TResponseInputItem, function_tool
except ImportError as error:
    raise ImportError("this needs the OpenAI Agents SDK: install erstwhile with its `openai-agents` extra") from error

_ORIGIN = "openai-agents"
_SOURCES = {"user": Source.OPERATOR, "system": Source.OPERATOR, "developer": Source.OPERATOR}
_PROTOCOL = ("role", "type", "status", "id", "call_id", "encrypted_content")
"""What the API must get back as it gave it, whatever an application masks."""


class ErstwhileSession(SessionABC):
    """One conversation, each item a record that any later conversation in `scope` can recall.

    With no scope, on a memory that is bound to none, it gets one of its own under `openai-agents`.
    `clear_session` and `pop_item` forget for good, which rewrites the store's file; with `forget=False` they retire.
    """

    def __init__(
        self,
        session_id: str,
        memory: Memory | AsyncMemory,
        *,
        scope: str | None = None,
        forget: bool = True,
        session_settings: SessionSettings | None = None,
    ) -> None:
        name = label("session_id", session_id)
        if name != session_id:
            raise InputError("session_id", "is empty, or looks like a secret, which would be masked")
        self.session_id, self.session_settings = session_id, session_settings
        self.memory, self._forget = sessions.within(memory, scope), forget
        self._scope = self.memory.scope or f"{_ORIGIN}/{sessions.name_for(session_id)}"
        # A conversation with no scope may have begun in the root, where the first release wrote it.
        self._scopes = [self._scope] if self.memory.scope else ["", self._scope]

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The last `limit` items, or all, in order."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        return [_item(row) for row in await asyncio.to_thread(self._rows, limit)]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Append items. If one cannot be stored, none is."""
        if items:
            await asyncio.to_thread(self._add, items)

    async def pop_item(self) -> TResponseInputItem | None:
        """Remove the last item and return it."""
        return await asyncio.to_thread(self._pop)

    async def clear_session(self) -> None:
        """Remove every item."""
        for scope in self._scopes:
            await asyncio.to_thread(sessions.clear, self.memory, scope, self.session_id, forget=self._forget)

    def _rows(self, limit: int | None) -> list[Row]:
        most = None if limit is None or limit < 0 else limit
        rows = [row for scope in self._scopes for row in sessions.last_rows(self.memory, scope, self.session_id, most)]
        return sorted(rows, key=lambda row: (row.at, row.n), reverse=True)[:most][::-1]

    def _add(self, items: list[TResponseInputItem]) -> None:
        engine = self.memory.engine
        shared = {"scope": self._scope, "session": self.session_id, "at": sessions.next_instant(self._rows(1))}
        # Each has a ref of its own, or a repeated "yes" would be taken for the same write.
        rows = [_row(engine, item) | shared | {"ref": str(uuid.uuid4())} for item in items]
        entries = [writer.Entry(make_draft(engine.premasked(), row, _ORIGIN)) for row in rows]
        writer.commit(engine, writer.prepare(engine, entries, wait=True), live=True)

    def _pop(self) -> TResponseInputItem | None:
        with self.memory.engine.store.writing():  # so that two callers never take the same item
            rows = self._rows(1)
            if not rows:
                return None
            self.memory.retire(rows[0].id)
        if self._forget:
            self.memory.forget(rows[0].id)
        return _item(rows[0])


def recall_tool(memory: Memory | AsyncMemory, *, scope: str | None = None, k: int = 5) -> FunctionTool:
    """A tool that searches what `scope` sees. The model cannot choose another scope."""
    bound = sessions.within(memory, scope)

    async def recall(question: str) -> str:
        """Search earlier conversations, notes and documents.

        Args:
            question: A whole question, with names and dates if they are known.
        """
        found = await asyncio.to_thread(bound.recall, question, k=k)
        if found.verdict is Verdict.NOTHING:
            return "Verdict: nothing. There is no record of this."
        lines = "\n".join(record_line(hit, bound.engine.settings.zone, 700) for hit in found.hits)
        return f"Verdict: {found.verdict}.\n{fenced(lines)}"

    return function_tool(recall)


def _row(engine: Engine, item: Mapping[str, Any]) -> dict[str, Any]:
    """A message is stored as its words. Any other item gets a short label, so that it does not crowd recall."""
    if engine.masker:
        item = engine.masker.data(mask_value(plain(dict(item))), _PROTOCOL)
    role, kind = item.get("role"), str(item.get("type") or "item")
    words = _words(item.get("content")) if role else ""
    source = _SOURCES.get(role or "", Source.TOOL if kind.endswith("_output") else Source.AGENT)
    text = words if mask(storable(words)).strip() else f"[{kind}]"
    return {"text": text, "speaker": role, "source": source, "kind": Kind.MESSAGE, "meta": {"item": item}}


def _words(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if isinstance(part, Mapping) and part.get("text"))
    return content if isinstance(content, str) else ""


def _item(row: Row) -> TResponseInputItem:
    """A record that something else wrote into the session is replayed as a plain message."""
    if row.origin == _ORIGIN and (item := json.loads(row.meta or "{}").get("item")):
        return cast("TResponseInputItem", item)
    return {"role": "user" if row.source == Source.OPERATOR else "assistant", "content": row.text}
