"""Day and month order follows the locale. None of these locales needs to be installed."""

import plistlib
import sys
from datetime import date

import pytest

from erstwhile import Memory, Settings


@pytest.fixture(autouse=True)
def _no_locale(monkeypatch, tmp_path):
    for name in ("ERSTWHILE_DATE_ORDER", "LC_ALL", "LC_TIME", "LANG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize(
    ("variables", "order"),
    [
        *(({"LANG": name}, "mdy") for name in ("en_US.UTF-8", "en_US", "en-US", "en_PH.utf8", "ja_JP.eucJP")),
        *(({"LANG": name}, "dmy") for name in ("en_GB.UTF-8", "de_DE@euro", "sv_SE.UTF-8", "pt_BR", "en_IN")),
        *(({"LANG": name}, "dmy") for name in ("C", "C.UTF-8", "POSIX", "xx_YY", "../etc", "UTF-8", " ", "é")),
        ({"LANG": "en_US.UTF-8", "LC_TIME": "en_IE.UTF-8"}, "dmy"),
        ({"LC_TIME": "en_IE.UTF-8", "LC_ALL": "en_US.UTF-8"}, "mdy"),
        ({"LANG": "en_US.UTF-8", "LC_ALL": ""}, "mdy"),
        ({"LC_ALL": "en_US.UTF-8", "ERSTWHILE_DATE_ORDER": "DMY"}, "dmy"),
    ],
)
def test_the_order_comes_from_the_environment(monkeypatch, variables, order):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert Settings().date_order == order


@pytest.mark.parametrize(
    ("region", "order"), [("en_US", "mdy"), ("en_US@rg=gbzzzz", "dmy"), ("fr_FR@rg=uszzzz", "mdy")]
)
def test_a_mac_without_variables_uses_its_region(monkeypatch, tmp_path, region, order):
    settings = {"zone": Settings().zone, "cache": tmp_path}
    monkeypatch.setattr(sys, "platform", "darwin")
    assert Settings(**settings).date_order == "dmy"
    preferences = tmp_path / "Library/Preferences/.GlobalPreferences.plist"
    preferences.parent.mkdir(parents=True)
    preferences.write_bytes(plistlib.dumps({"AppleLocale": region}, fmt=plistlib.FMT_BINARY))
    assert Settings(**settings).date_order == order


@pytest.mark.parametrize(("given", "day"), [({}, date(2025, 6, 7)), ({"date_order": "dmy"}, date(2025, 7, 6))])
def test_an_american_date_is_read_month_first_unless_told_otherwise(monkeypatch, db, given, day):
    monkeypatch.setenv("LANG", "en_US.UTF-8")
    with Memory(db, settings=Settings(**given)) as memory:
        assert memory.remember("The kiln arrived.", at="06/07/2025", wait=False).at.date() == day
