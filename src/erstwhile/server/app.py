"""Put the API, MCP and the page together."""

import mimetypes
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.routing import Route

from erstwhile import __version__
from erstwhile.memory import Memory
from erstwhile.server import failures
from erstwhile.server.gate import Gate
from erstwhile.server.mcp_mount import McpMount
from erstwhile.server.routes import agenda, export, facts, links, overview, profile, records, search, sessions
from erstwhile.server.tokens import Tokens

STATIC = Path(__file__).with_name("static")
_DESCRIPTION = """\
The calls of `Memory`, as JSON. Send `Authorization: Bearer TOKEN`. Times are ISO text. A list comes a page at a time: \
pass its `next` back as `cursor`. A failure is `{"error", "field"}`."""
_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": failures.Failure, "description": "Bad input, or no right to this"},
    503: {"model": failures.Failure, "description": "The store or a model is not available"},
}


def create_mcp_app(memory: Memory, *, token: str | None, names: Iterable[str] = (), read_only: bool = False) -> FastAPI:
    """An ASGI app with only `/mcp`. `token` has full access, and None lets in callers with no token.

    `names` are allowed as `Host`.
    """
    return _gated(memory, token, names, read_only, openapi_url=None)


def create_app(memory: Memory, *, token: str | None, names: Iterable[str] = ()) -> FastAPI:
    """`create_mcp_app`, with the API and the page."""
    app = _gated(
        memory,
        token,
        names,
        title="erstwhile",
        version=__version__,
        description=_DESCRIPTION,
        docs_url=None,  # FastAPI's own pages load their scripts from elsewhere
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.memory = memory
    documented = [Depends(HTTPBearer(auto_error=False))]  # for the OpenAPI document; the gate does the checking
    for module in (search, sessions, profile, records, export, facts, links, agenda, overview):
        app.include_router(module.router, prefix="/api", dependencies=documented, responses=_FAILURES)
    app.get("/health", tags=["overview"])(health)
    app.get("/", include_in_schema=False)(_page)
    app.get("/docs", include_in_schema=False)(_docs)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse for modules
    app.mount("/static", StaticFiles(directory=STATIC))
    return app


def _gated(memory: Memory, token: str | None, names: Iterable[str], read_only: bool = False, **options: Any) -> FastAPI:
    mount = McpMount(memory, read_only=read_only)
    app = FastAPI(lifespan=lambda _: mount.running(), **options)
    failures.install(app)
    app.router.routes.append(Route("/mcp", mount, methods=["POST"]))
    app.add_middleware(Gate, tokens=Tokens(memory), secret=token, names=names)
    return app


async def health() -> dict[str, str]:
    """Whether the server is up. It needs no token, and tells nothing of the store."""
    return {"status": "ok", "version": __version__}


async def _page() -> FileResponse:
    return FileResponse(STATIC / "index.html")


async def _docs() -> FileResponse:
    return FileResponse(STATIC / "docs.html")
