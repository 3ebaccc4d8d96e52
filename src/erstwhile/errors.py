"""Every expected failure is an `ErstwhileError`."""


class ErstwhileError(Exception):
    """Something went wrong that the caller can read about and act on."""


class InputError(ErstwhileError, ValueError):
    """An argument is not acceptable. `field` names it."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(field, problem)
        self.field = field
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.field}: {self.problem}"


class NotFoundError(InputError):
    """An id names nothing in the store, or nothing in the caller's scope."""


class ScopeError(InputError):
    """A call reaches outside the scope that its `Memory` is bound to."""


class StoreError(ErstwhileError):
    """The store cannot be opened, read or written."""


class ModelError(ErstwhileError):
    """A model cannot be fetched, built or run."""


class MaskError(ErstwhileError):
    """An application's own mask failed, so what it was given is not stored."""


class FormatError(ErstwhileError):
    """A file cannot be read as any history or document."""
