"""MCP at `/mcp`: one server for each set of limits, so a token can do no more through it than through the API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import anyio
from anyio.abc import TaskGroup, TaskStatus
from starlette.types import ASGIApp, Receive, Scope, Send

from erstwhile.memory import Memory
from erstwhile.server.gate import MAX_BODY
from erstwhile.server.tokens import Grant


class McpMount:
    """An ASGI app. It keeps no sessions, so every request answers to the token that it carries."""

    _group: TaskGroup

    def __init__(self, memory: Memory, *, read_only: bool = False) -> None:
        self._memory, self._read_only = memory, read_only
        self._apps: dict[Grant, ASGIApp] = {}
        self._starting = anyio.Lock()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Hold the servers' tasks for the life of the app."""
        async with anyio.create_task_group() as self._group:
            yield
            self._group.cancel_scope.cancel()
        self._apps.clear()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        grant: Grant = scope["grant"]
        memory, limits = grant.bind(self._memory), replace(grant, name="")
        async with self._starting:
            if limits not in self._apps:
                self._apps[limits] = await self._group.start(self._run, memory, limits)
        await self._apps[limits](scope, receive, send)

    async def _run(self, memory: Memory, limits: Grant, *, task_status: TaskStatus[ASGIApp]) -> None:
        from mcp.server.transport_security import TransportSecuritySettings

        from erstwhile.agents.mcp_server import build_server

        read_only = self._read_only or limits.read_only
        server = build_server(memory, read_only=read_only, highest_source=limits.highest_source)
        # The gate has checked Host and Origin, and knows this server's names, which the SDK does not.
        security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        app = server.streamable_http_app(
            stateless_http=True, json_response=True, transport_security=security, max_request_body_size=MAX_BODY
        )
        async with server.session_manager.run():
            task_status.started(app)
            await anyio.sleep_forever()
