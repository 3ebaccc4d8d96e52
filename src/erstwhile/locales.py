"""Whether the user's locale writes the day or the month first."""

import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path


def date_order() -> str:
    """`mdy` or `dmy`. The locale need not be installed; where there is none, or it is unknown, the day comes first."""
    name = os.environ.get("LC_ALL") or os.environ.get("LC_TIME") or os.environ.get("LANG") or _desktop_locale()
    return "mdy" if _is_month_first(re.split("[.@]", name)[0].replace("-", "_")) else "dmy"


@cache
def _is_month_first(name: str) -> bool:
    if name in ("", "C", "POSIX"):
        return False
    import babel

    try:
        # Not the full date: Sweden writes 2026-04-03, but 3/4.
        pattern = str(babel.Locale.parse(name).datetime_skeletons["Md"])
    except (ValueError, babel.UnknownLocaleError):
        return False
    return pattern.find("M") < pattern.find("d")


def _desktop_locale() -> str:
    """The region chosen in the settings of Windows or macOS, whose programs often get no locale variables."""
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, r"Control Panel\International") as key:
            return str(winreg.QueryValueEx(key, "LocaleName")[0])
    if sys.platform == "darwin":
        import plistlib

        with suppress(OSError, ValueError, KeyError):
            preferences = plistlib.loads((Path.home() / "Library/Preferences/.GlobalPreferences.plist").read_bytes())
            # In `en_US@rg=gbzzzz` the language is American and the formats are British.
            return re.sub(r".*@.*rg=(\w\w).*", r"und_\1", preferences["AppleLocale"])
    return ""
