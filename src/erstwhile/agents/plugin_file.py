"""OpenCode's plugin as a settings file: `opencode.js`, with the commands on one line of it."""

import json
import re
from pathlib import Path
from typing import Any

from erstwhile.agents.settings_file import SettingsFile

_SETTINGS = re.compile(r"^const SETTINGS = (.*);\r?$", re.MULTILINE)


class PluginFile(SettingsFile):
    """With no settings left, the file is deleted."""

    def after(self) -> str:
        """The plugin of this release, with `data` in it."""
        script = Path(__file__).with_name("opencode.js").read_text("utf-8")
        return _SETTINGS.sub(lambda _: f"const SETTINGS = {json.dumps(self.data)};", script) if self.data else ""

    def save(self) -> None:
        """Write the plugin, or delete it."""
        try:
            return super().save() if self.data else self.path.unlink()
        except OSError as error:
            raise self.refusal(f"it cannot be deleted ({error.strerror})") from error

    def as_read(self) -> Any:
        """The settings in the plugin before any change."""
        if self.before.strip() and not _SETTINGS.search(self.before):
            raise ValueError("set-up did not write it")
        return json.loads(found[1]) if (found := _SETTINGS.search(self.before)) else {}
