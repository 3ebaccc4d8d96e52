"""Tokens and what they grant."""

import json
import secrets
from dataclasses import dataclass
from hashlib import sha256

from erstwhile.errors import InputError, NotFoundError
from erstwhile.language.fields import checked_text, choice, scope_path
from erstwhile.memory import Memory
from erstwhile.store import scopes, tokens
from erstwhile.types import Source, plain


@dataclass(frozen=True)
class Grant:
    """What the holder of a token may do. `scope` is empty for the root."""

    name: str
    scope: str = ""
    read_only: bool = False
    highest_source: Source = Source.OPERATOR

    def bind(self, memory: Memory) -> Memory:
        """`memory`, bound to this scope unless it is narrower already."""
        return memory if scopes.contains(self.scope, memory.engine.bound) else memory.within(self.scope)


OWNER = Grant("owner")


def new_secret() -> str:
    """A token. It is too random to guess, so a plain hash protects it."""
    return "erst_" + secrets.token_hex(24)


def digest(secret: str) -> str:
    """What the store keeps of a token."""
    return sha256(secret.encode(errors="replace")).hexdigest()


class Tokens:
    """The lasting tokens of one store."""

    def __init__(self, memory: Memory) -> None:
        self._store = memory.engine.store

    def add(
        self, name: str, *, scope: str | None = None, read_only: bool = False, highest_source: str = "agent"
    ) -> str:
        """Make a token and return it. It cannot be read back."""
        if scope is not None and not scope_path(scope):
            raise InputError("scope", f"{scope!r} names no scope; leave it out for a token that sees every one")
        highest = choice("highest_source", highest_source, Source)
        grant, secret = Grant(checked_text("name", name, 100), scope_path(scope), read_only, highest), new_secret()
        with self._store.writing():
            if any(other.name == grant.name for other in self.all()):
                raise InputError("name", f"there is already a token named {name!r}; revoke it first")
            tokens.save(self._store, digest(secret), json.dumps(plain(grant)))
        return secret

    def find(self, secret: str) -> Grant | None:
        """What a token grants, or None if it is not one."""
        limits = tokens.find(self._store, digest(secret))
        return _grant(limits) if limits else None

    def all(self) -> list[Grant]:
        """Every grant, by name."""
        return sorted(map(_grant, tokens.every(self._store).values()), key=lambda grant: grant.name)

    def revoke(self, name: str) -> None:
        """Delete the token with this name."""
        for hashed, limits in tokens.every(self._store).items():
            if _grant(limits).name == name:
                return tokens.drop(self._store, hashed)
        raise NotFoundError("name", f"there is no token named {name!r:.80}")


def _grant(limits: str) -> Grant:
    fields = json.loads(limits)
    return Grant(**fields | {"highest_source": Source(fields["highest_source"])})
