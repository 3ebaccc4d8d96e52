"""Long-term memory for AI agents.

Names are imported on first use, so that a hook, which runs on every prompt, never pays for numpy.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from erstwhile.errors import ErstwhileError as ErstwhileError
    from erstwhile.errors import ScopeError as ScopeError
    from erstwhile.integrations.asynchronous import AsyncMemory as AsyncMemory
    from erstwhile.memory import Memory as Memory
    from erstwhile.recall.results import Hit as Hit
    from erstwhile.recall.results import Recall as Recall
    from erstwhile.recall.results import Verdict as Verdict
    from erstwhile.recall.sessions import Session as Session
    from erstwhile.settings import Settings as Settings
    from erstwhile.types import Kind as Kind
    from erstwhile.types import Record as Record
    from erstwhile.types import Source as Source
    from erstwhile.types import State as State
    from erstwhile.types import Written as Written

__version__ = "0.1.0"

_HOMES = {
    "errors": ("ErstwhileError", "ScopeError"),
    "integrations.asynchronous": ("AsyncMemory",),
    "memory": ("Memory",),
    "recall.results": ("Hit", "Recall", "Verdict"),
    "recall.sessions": ("Session",),
    "settings": ("Settings",),
    "types": ("Kind", "Record", "Source", "State", "Written"),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> object:
    from importlib import import_module

    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"erstwhile.{module}"), name)
    raise AttributeError(f"module 'erstwhile' has no attribute {name!r}")
