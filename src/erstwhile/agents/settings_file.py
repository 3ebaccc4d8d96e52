"""Another program's settings file, changed as little as possible and never left half-written."""

import glob
import json
import os
import re
import shutil
import tempfile
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from erstwhile.errors import FormatError

Table = MutableMapping[str, Any]
_MARK = "\ufeff"


class SettingsFile:
    """JSON or TOML. Change `data`, then `save`. A file that is absent or blank reads as empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.before = path.read_bytes().decode() if path.exists() else ""
            self.data = self.as_read()
        except json.JSONDecodeError as error:
            raise self.refusal(f"it is not plain JSON, without comments or trailing commas ({error})") from error
        except (OSError, ValueError, RecursionError, TOMLKitError) as error:
            raise self.refusal(f"it cannot be read ({error})") from error
        if not isinstance(self.data, MutableMapping):
            raise self.refusal("it does not hold an object")

    def refusal(self, reason: str) -> FormatError:
        """The error for a file that cannot be merged into."""
        return FormatError(f"{self.path} was left untouched: {reason}")

    def table(self, *names: str) -> Table:
        """The table under some names, made if it is absent."""
        found = self.data
        for name in names:
            if found.get(name) is None:
                found[name] = tomlkit.table(is_super_table=True) if self.path.suffix == ".toml" else {}
            found = found[name]
            if not isinstance(found, MutableMapping):
                raise self.refusal(f"its {name!r} is not an object")
        table: Table = found
        return table

    def drop_empty(self, *names: str) -> None:
        """Delete what is under some names if it is empty, and then each table that this leaves empty."""
        if names and not (holder := self.table(*names[:-1]))[names[-1]]:
            del holder[names[-1]]
            self.drop_empty(*names[:-1])

    def after(self) -> str:
        """The text that `save` would write, in the file's own indentation and line ends."""
        if self.data == self.as_read():
            return self.before
        if self.path.suffix == ".toml":
            text = self._as_toml()
        else:
            indent = re.search(r'\n([ \t]+)"', self.before)
            text = json.dumps(self.data, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
            text = text.encode("utf-8", "backslashreplace").decode()  # a lone surrogate goes back to its escape
        if "\r\n" in self.before:
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        return _MARK + text if self.before.startswith(_MARK) else text

    def save(self) -> None:
        """Replace the file in one step, keeping its permissions, and following a link to it."""
        target = Path(os.path.realpath(self.path))
        try:
            if target.exists() and not os.access(target, os.W_OK):
                raise self.refusal("it is read-only")
            target.parent.mkdir(parents=True, exist_ok=True)
            prefix = f".{target.name}.erstwhile-"
            for left in target.parent.glob(f"{glob.escape(prefix)}*.part"):  # by a run that was killed
                left.unlink(missing_ok=True)
            handle, draft = tempfile.mkstemp(dir=target.parent, prefix=prefix, suffix=".part")
            try:
                with os.fdopen(handle, "wb") as file:
                    file.write(self.after().encode())
                    file.flush()
                    os.fsync(handle)
                if target.exists():
                    shutil.copymode(target, draft)
                Path(draft).replace(target)
            finally:
                Path(draft).unlink(missing_ok=True)
        except OSError as error:
            raise self.refusal(f"it cannot be written ({error.strerror})") from error

    def _as_toml(self) -> str:
        """A table that is added among dotted keys would swallow the lines after it. Then its parent is written anew."""
        wanted, anew = self.data.unwrap(), self.as_read()
        for name in [name for name in {*anew, *wanted} if anew.unwrap().get(name) != wanted.get(name)]:
            anew.pop(name, None)
            if name in wanted:
                anew[name] = wanted[name] if isinstance(wanted[name], dict) else self.data.item(name)
        for document in (self.data, anew):
            with suppress(tomllib.TOMLDecodeError):
                if tomllib.loads(text := tomlkit.dumps(document)) == wanted:
                    return text
        raise self.refusal("it is laid out so that the change would alter other settings")

    def as_read(self) -> Any:
        """The data before any change."""
        text = self.before.removeprefix(_MARK)
        return tomlkit.parse(text) if self.path.suffix == ".toml" else json.loads(text if text.strip() else "{}")
