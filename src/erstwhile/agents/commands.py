"""The command lines by which agents run erstwhile: writing them, and reading them back."""

import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

NAME = "erstwhile"
_OUR_HOOK = re.compile(r"\berstwhile(?:\.exe)?[\"']? hook\b")


def on_windows() -> bool:
    """Whether agents here run commands, and keep settings, as they do on Windows."""
    return sys.platform == "win32"


def own_program() -> list[str]:
    """The command that runs this installation. It is absolute, since desktop apps do not see the shell's PATH."""
    started = Path(sys.argv[0]).absolute()
    script = Path(sysconfig.get_path("scripts"), NAME + (".exe" if on_windows() else ""))
    for path in (script, started):
        if path.stem == NAME and path.is_file() and os.access(path, os.X_OK):
            return [path.as_posix()]
    return [Path(sys.executable).as_posix(), "-P", "-m", NAME]


def shell_line(words: list[str]) -> str:
    """Words as one command line. On Windows it is for PowerShell, which runs a quoted path only after `&`."""
    if not on_windows():
        return shlex.join(words)
    line = " ".join(word if re.fullmatch(r"[\w:/.-]+", word) else _for_powershell(word) for word in words)
    return f"& {line}" if line.startswith('"') else line


def _for_powershell(word: str) -> str:
    return '"' + re.sub('[`$"“”„]', r"`\g<0>", word) + '"'


def words_of(entry: object) -> tuple[str, ...]:
    """The command of a hook's entry or a server's, or nothing if it is no entry."""
    if not isinstance(entry, Mapping):
        return ()
    line, arguments = str(entry.get("command")), entry.get("args")
    if isinstance(arguments, list):
        return line, *map(str, arguments)
    try:
        words = shlex.split(line.removeprefix("& "))
    except ValueError:
        return (line,)
    return tuple(re.sub("`(.)", r"\1", word) for word in words) if on_windows() else tuple(words)


def is_our_hook(hook: object) -> bool:
    """Whether an entry in a group of hooks runs `erstwhile hook`, from whichever installation."""
    return bool(_OUR_HOOK.search(" ".join(words_of(hook))))


def option(words: tuple[str, ...], name: str) -> list[str]:
    """An option and its value as a command has them, or nothing."""
    return list(words[words.index(name) :][:2]) if name in words[:-1] else []
