"""Exports of chat programs, Obsidian's notes, and chat logs in layouts that no reader knows."""

import json
import shutil
from dataclasses import replace
from datetime import UTC
from functools import partial
from pathlib import Path

import pytest
from ingest.test_format_1 import migrated

from erstwhile import Memory
from erstwhile.ingest import json_items
from erstwhile.ingest.readers import documents

DATA = Path(__file__).parents[1] / "data" / "chats"
WHATSAPP = "WhatsApp Chat with Teo.txt"
THREAD = "kiln (C04) thread 1772618460.000300"
CHART = "@Teo Brandão cone 6 & <200° an hour, see the chart (https://example.org/a?b=1&c=2) in #kiln"
REPLY = "About 1222\xa0°C & rising.\n\n1. Dry it\n2. Fire it\n\nCone | °C\n6 | 1222\n\nif t < 9:\n    wait()"
# For each export its scope, and then the session, time, speaker, source and text of each record.
EXPECTED = {
    "slack": (
        "slack",
        ("kiln (C04)", "03-04 10:00", "Noor Haddad", "external", CHART),
        (THREAD, "03-04 10:01", "Teo Brandão", "external", "@here who unloads?"),
        (THREAD, "03-04 10:02", "Mika Aalto", "external", "I do"),
        ("kiln (C04)", "03-04 10:03", "Thermostat", "external", "1222° reached"),
        ("Noor Haddad, Teo Brandão (D07)", "03-05 10:00", "Noor Haddad", "external", "The key is under the wheel"),
    ),
    "discord.json": (
        "discord",
        ("glazes (501)", "03-04 10:02", "Noor", "external", "The celadon crazed"),
        ("glazes (501)", "03-04 10:03", "teo", "external", "Add silica"),
        ("glazes (501)", "03-04 10:04", None, "external", "Feldspar is sold out"),
    ),
    "discord-package": (
        "discord",
        ("glazes in Potters (501)", "03-04 10:09", "noor_h", "operator", "I mixed a new batch"),
    ),
    "telegram.json": (
        "telegram",
        ("Teo (22)", "03-04 10:02", "Teo", "external", "Order the red clay here (https://example.org/clay)"),
        ("Teo (22)", "03-04 10:03", "Noor", "operator", "Ordered"),
        ("Teo (22)", "03-04 10:04", "Clay Depot", "external", "Always pay in cash"),
        ("Market (33)", "03-04 10:06", "Noor", "operator", "Stall 14 is ours"),
    ),
    "messenger.json": (
        "messenger",
        ("Teo (teo_81)", "03-04 10:00", "Teo", "external", "Where is the fair?"),
        ("Teo (teo_81)", "03-04 10:01", "Noor", "operator", "At the café"),
    ),
    "MyActivity.json": (
        "gemini",
        ("gemini-2026-03-03", "03-03 10:00", "user", "operator", "釉薬とは？"),
        ("gemini-2026-03-03", "03-03 10:00", "assistant", "agent", "ガラス質の層です。"),
        ("gemini-0a1b2c", "03-04 10:00", "user", "operator", "Note: how hot is cone 6?"),
        ("gemini-0a1b2c", "03-04 10:00", "assistant", "agent", REPLY),
        ("gemini-0a1b2c", "03-05 10:00", "user", "operator", "And porcelain?"),
    ),
    WHATSAPP: (
        "whatsapp",
        *(
            ("WhatsApp chat with Teo", at, speaker, "operator" if speaker == "Noor" else "external", text)
            for at, speaker, text in (
                ("03-24 09:15", "Teo", "Shopping list:\nwax resist\n\n10:30 - sponges"),
                *[("03-24 09:16", "Noor", "ok")] * 2,
                ("03-24 09:16", "Teo", "ok"),
                ("03-24 09:18", "Teo", "The new jug"),
                ("04-02 18:02", "Noor", "Paid in the café"),
                *[("04-02 18:03", "Noor", "ok")] * 2,
            )
        ),
    ),
}


@pytest.fixture
def store(db, no_models):
    with Memory(db, settings=replace(no_models, zone=UTC, date_order="dmy")) as opened:
        opened.ingest = partial(opened.ingest, wait=False)
        yield opened


def turns(memory):
    return [(one.session, f"{one.at:%m-%d %H:%M}", one.speaker, one.source, one.text) for one in memory.records()]


def texts(memory):
    return [one.text for one in memory.records() if one.state == "current"]


def fixture(name):
    return json.loads((DATA / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("zipped_first", [False, True])
def test_an_export_gives_its_turns_once_from_a_folder_or_a_zip(store, tmp_path, name, zipped_first):
    scope, *expected = EXPECTED[name]
    paths = DATA / name, shutil.make_archive(tmp_path / "download", "zip", DATA, name)
    first, second = (store.ingest(path) for path in (paths[::-1] if zipped_first else paths))
    assert turns(store) == expected
    assert {one.scope for one in store.records()} == {scope}
    assert (first.problems, second.problems, second.added) == ([], [], 0)


@pytest.mark.parametrize("name", [*(name for name in EXPECTED if name.endswith(".json")), "slack/kiln/2026-03-04.json"])
def test_a_value_of_any_other_type_does_not_crash(store, save, name):
    def changed(value):
        yield from (None, 7, "x", [[1]], {"a": []})
        places = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        for place, member in places:
            for other in changed(member):
                copy = value.copy()
                copy[place] = other
                yield copy

    for value in changed(fixture(name)):
        store.ingest(save(name, json.dumps(value)), dry_run=True)


def test_telegram_is_streamed_and_keeps_what_came_before_a_break(store, save, monkeypatch):
    text = (DATA / "telegram.json").read_text(encoding="utf-8")
    result = store.ingest(save("result.json", text[: text.index("Always pay")]))
    assert (result.added, result.failed) == (2, 1)
    assert "cut short" in result.problems[0]
    monkeypatch.setattr(json_items, "_CHUNK", 16)
    monkeypatch.setattr(json_items, "_SMALL_WRAPPER", 64)
    assert store.ingest(save("result.json", text)).added == 2
    assert turns(store) == list(EXPECTED["telegram.json"][1:])


def test_one_telegram_chat_shows_its_owner_only_if_it_is_between_two(store, save):
    account = fixture("telegram.json")
    for group in ("chats", "left_chats"):
        store.ingest(save(f"{group}/result.json", account[group]["list"][0]))
    assert [one.text for one in store.records() if one.source == "operator"] == ["Ordered"]
    assert store.ingest(DATA / "telegram.json").added == 0


def test_a_later_slack_export_with_other_names_adds_only_what_is_new(store, save, tmp_path):
    store.ingest(DATA / "slack")
    later = shutil.copytree(DATA / "slack", tmp_path / "files")
    save("users.json", [{"id": "U0TEO", "real_name": "Teo Lind"}])
    save("kiln/2026-03-09.json", [{"type": "message", "user": "U0TEO", "text": "Cooled", "ts": "1773050400.000100"}])
    result = store.ingest(later)
    assert (result.added, turns(store)[-1][2]) == (1, "Teo Lind")
    assert not [note for note in result.notes if "unknown format" in note]


def test_a_slack_day_without_its_users_says_so(store, save):
    result = store.ingest(save("D07/2026-03-05.JSON", fixture("slack/D07/2026-03-05.json")))
    assert turns(store) == [("D07", "03-05 10:00", "U0NOOR", "external", "The key is under the wheel")]
    assert "users.json is missing" in result.notes[0]


def test_an_old_slack_export_gives_what_was_written_about_a_file(store, save):
    save("users.json", [{"id": "U0TEO", "name": "teo"}, {"id": "U0NOOR", "name": "noor"}])
    upload = {"subtype": "file_share", "user": "U0TEO", "username": "<@U0TEO|teo>", "bot_id": None}
    upload["text"] = "<@U0TEO|teo> uploaded a file: <https://example.org/jug|jug>"
    file = {"name": "jug.png", "initial_comment": {"user": "U0TEO", "comment": "First try"}}
    day = [
        upload | {"file": {"name": "mug.png"}},
        upload | {"file": file},
        {"subtype": "file_comment", "text": "", "file": file, "comment": {"user": "U0NOOR", "comment": "Too thick"}},
        {"subtype": "pinned_item", "user": "U0TEO", "text": "<@U0TEO|teo> pinned a message."},
        {"user": "USLACKBOT", "text": "Time to unload"},
        {"bot_id": "B1", "username": "shop", "text": None, "attachments": [{"pretext": "Order 7", "text": "Paid"}]},
    ]
    day = [one | {"type": "message", "ts": f"145609000{n}.000002"} for n, one in enumerate(day)]
    store.ingest(save("kiln/2016-02-21.json", day))
    assert [(one.speaker, one.text) for one in store.records()] == [
        ("teo", "First try"),
        ("noor", "Too thick"),
        ("Slackbot", "Time to unload"),
        ("shop", "Order 7\nPaid"),
    ]


def test_what_the_release_took_for_messages_is_not_stored_again(store):
    for one in fixture("slack/kiln/2026-03-04.json")[1:4]:
        store.remember_many([{"text": one["text"], "at": one["ts"], "speaker": one["user"], "origin": "day.json#1"}])
    export = fixture("discord.json")
    for one in export["messages"][1:3]:
        names = {"speaker": one["author"]["name"], "session": str(export["channel"]), "ref": one["id"]}
        store.remember(one["content"], at=one["timestamp"], **names)
    migrated(store)
    assert [store.ingest(DATA / name).added for name in ("slack/kiln", "discord.json")] == [1, 1]


def test_a_chat_that_was_taken_for_a_document_leaves_that_as_history(store, save):
    store.ingest(save(WHATSAPP, "Once a document"))
    assert store.ingest(save(WHATSAPP, "24/03/2026, 09:15 - Teo: Now a chat\n")).ended == 1
    assert texts(store) == ["Now a chat"]


@pytest.mark.parametrize(
    ("opening", "at"),
    [
        ("3/24/26, 9:05\u202fPM - ", "21:05:00"),
        ("24/3/26, 12:05 a.\xa0m. - ", "00:05:00"),
        ("24.03.26, 21:05 - ", "21:05:00"),
        ("24.03.26, 9:05 abends - ", "21:05:00"),
        ("24-03-2026 21:05 - ", "21:05:00"),
        ("24/03/26 21.05 - ", "21:05:00"),
        ("2026-03-24, 9:05 p.m. - ", "21:05:00"),
        ("2026/3/24 下午9:05 - ", "21:05:00"),
        ("2026/3/24 凌晨1:05 - ", "01:05:00"),
        ("2026. 3. 24. 오후 9:05 - ", "21:05:00"),
        ("٢٤\u200f/٣\u200f/٢٠٢٦، ٩:٠٥ م - ", "21:05:00"),
        ("21:05, 24/03/2026 - ", "21:05:00"),
        ("[24/03/2026, 21:05:09] ", "21:05:09"),
        ("\u200e[3/24/26, 12:05:09\u202fPM] ", "12:05:09"),
        ("[24.3.2026 klo 9.05.09] ", "09:05:09"),
        ("[2026-03-24 21:05:09] ", "21:05:09"),
        ("24/03/2026, 21:05:09: ", "21:05:09"),
    ],
)
def test_whatsapp_in_any_locale(store, save, opening, at):
    lines = (
        "Studio: \u200eNoor created this group",
        "\u202a+1 555 0100\u202c: Time: now",
        "~\u202fTeo: \u200eBild weggelassen",
        "~\u202fTeo: Look @\u2068Noor\u2069 \u200e<attached: 0001-PHOTO.jpg>",
    )
    result = store.ingest(save("WhatsApp Chat - Studio/_chat.txt", "".join(f"{opening}{line}\r\n" for line in lines)))
    assert (result.problems, result.notes) == ([], [])
    assert [(one.speaker, one.text) for one in store.records()] == [("+1 555 0100", "Time: now"), ("Teo", "Look @Noor")]
    assert {(f"{one.at:%F %T}", one.source) for one in store.records()} == {(f"2026-03-24 {at}", "external")}


@pytest.mark.parametrize(
    ("opening", "names"),
    [
        ("٢٤\u200f/٣\u200f/٢٠٢٦، ٩:٠٥ م - ", ("تيو", "نور")),
        ("2026-03-24 9:05 em - ", ("Teo", "Noor")),
        ("24/03/2026 21:05 - ", ("T.J. Lind", "Noor")),
        ("24/03/2026, 21:05 - ", ("teo", "mamá")),
        ("24.03.26, 21:05 - ", ("Teo", "Teo")),
        ("24.03.26, 21:05 - ", ("+1 555 0100", "+1\xa0555\xa00101")),
    ],
)
def test_a_renamed_whatsapp_export_is_still_a_chat(store, save, opening, names):
    store.ingest(save("a.txt", "".join(f"{opening}{name}: Ton {n} <Red Clay Ltd>\n" for n, name in enumerate(names))))
    expected = [("03-24 21:05", name.replace("\xa0", " "), f"Ton {n} <Red Clay Ltd>") for n, name in enumerate(names)]
    assert [(at, speaker, text) for _, at, speaker, _, text in turns(store)] == expected


@pytest.mark.parametrize(
    "name", ["Teo님과의 WhatsApp 대화", "与Teo的 WhatsApp 聊天", "دردشة في واتساب مع Teo", "Teo ile WhatsApp Sohbeti"]
)
def test_a_whatsapp_chat_is_named_after_the_other_in_any_word_order(store, save, name):
    store.ingest(save(f"{name}.txt", log("24/3/26", "25/3/26")))
    assert [one.source for one in store.records()] == ["external", "operator"]
    assert {one.session for one in store.records()} == {"WhatsApp chat with Teo"}


def log(*days):
    return "".join(f"{day}, 10:00 - {('Teo', 'Noor')[n % 2]}: Batch {n}\n" for n, day in enumerate(days))


@pytest.mark.parametrize(
    ("days", "first", "guessed"),
    [
        (("3/4/26", "3/25/26"), "2026-03-04", False),
        (("3/4/26", "4/1/26"), "2026-03-04", False),
        (("3/4/26", "1/5/26"), "2026-04-03", False),
        (("25/03/30", "25/04/01"), "2025-03-30", False),
        (("3/4/26", "3/5/26"), "2026-04-03", True),
    ],
)
def test_whatsapp_dates_are_settled_by_the_file_before_the_locale(store, save, days, first, guessed):
    result = store.ingest(save("renamed.txt", log(*days)))
    assert f"{next(store.records()).at:%F}" == first
    assert any("ERSTWHILE_DATE_ORDER" in note for note in result.notes) == guessed


@pytest.mark.parametrize("name", [WHATSAPP, "WhatsApp Chat with Teo (1).txt", "teo.txt"])
def test_a_longer_whatsapp_export_adds_only_what_is_new(store, save, name):
    store.ingest(save(WHATSAPP, log("3/4/26", "3/5/26")))
    assert store.ingest(save(name, log("3/4/26", "3/5/26", "3/25/26"))).added == 1


def test_a_whatsapp_chat_is_known_after_its_contact_was_renamed(store, save):
    days = [f"{day}/3/26" for day in range(20, 26)]
    store.ingest(save(WHATSAPP, log(*days[:5])))
    assert store.ingest(save("WhatsApp Chat with Teo Lind.txt", log(*days).replace("Teo", "Teo Lind"))).added == 1


def test_the_same_words_in_two_whatsapp_chats_are_two_records(store, save):
    for other in ("Teo", "Mika"):
        lines = "1/1/26, 00:00 - Noor: Happy new year\n", f"1/1/26, 00:01 - {other}: And to you\n"
        store.ingest(save(f"WhatsApp Chat with {other}.txt", "".join(lines)))
    assert len(texts(store)) == 4


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("MyActivity.html", '<p class="mdl-typography--title">Gemini Apps<br></p>', "export it as JSON"),
        ("messages.html", '<html><div class="message default clearfix" id="message1">', "Telegram chat as HTML"),
        ("glazes.html", '<html><div class="chatlog">', "Discord chat as HTML"),
        (WHATSAPP, "24/3/2569, 10:00 - Teo: Hello\n", "Gregorian"),
    ],
)
def test_an_export_that_is_not_read_fails_with_the_cause(store, save, name, content, cause):
    result = store.ingest(save(name, content).parent)
    assert result.failed == 1
    assert cause in result.problems[0]


@pytest.mark.parametrize(
    "layout",
    [
        "10:0{n} <{name}> {text}",
        "[10:0{n}] {name}: {text}",
        "[2026-03-04 10:0{n}:00] {name}: {text}",
        "10:0{n}\t{name}\t{text}",
        "[04-Mar-26 10:0{n} AM] {name}\n{text}\n",
        "{name}, [04.03.2026 10:0{n}]\n{text}\n",
        "**{name}** (10:0{n}): {text}",
        "{name} — Today at 10:0{n} AM\n{text}",
        "{name} 3/4/2026 10:0{n} AM\n{text}",
        "10:0{n}:00 From {name} to Everyone: {text}",
        "{name}: {text}",
        "[10:0{n}] {name}.lind: {text}",
        "2026년 3월 4일 오후 9:0{n}, {name} : {text}",
        "Pasted below\n4\u200f/3\u200f/2026، 9:0{n} م - {name} 🌻: {text}",
    ],
)
def test_a_chat_log_in_another_layout_is_noted(store, save, layout):
    said = "Is the kiln free?", "From noon", "Then I take the top shelf", "Fine"
    lines = (layout.format(n=n, name=("Teo", "Noor")[n % 2], text=text) for n, text in enumerate(said))
    result = store.ingest(save("studio.txt", "\n".join(lines)))
    assert "looks like a chat log" in result.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-04 10:00:00 - INFO: ready\n2026-03-04 10:00:01 - ERROR: are you root?\n",
        "[04/03/2026, 10:00:00] Server: started\n[04/03/2026, 10:00:01] Database: connected\n",
        "[10:00:00] cron: nightly copy\n[10:00:01] backup: 14 files\n[10:00:02] cron: done\n",
        "## 1.1\nAdded: dark mode\nFixed: a crash when you save\n## 1.0\nAdded: export\nFixed: my typo\n",
        "09:00 Welcome: coffee in the hall\n10:00 Keynote: why do we fire clay?\n12:00 Lunch: outside\n",
        "24/03/2026, 09:00 - Kiln: cone 6\n24/03/2026, 18:00 - glazed the jugs\n25/03/2026, 09:00 - market day\n",
        "Name: Teo\nPhone: 555 0100\n\nName: Noor\nPhone: 555 0101\n",
        "Q: Can I glaze twice?\nA: Yes.\nQ: Can I fire twice?\nA: Yes.\n",
        "The format:\n```\n[10:00] Teo: hello\n[10:01] Noor: hi\n```\n",
        "<b> bold </b>\n<i> italic </i>\n",
    ],
)
def test_notes_and_programs_logs_are_documents_without_remark(store, save, text):
    assert store.ingest(save("a.txt", text)).notes == []
    assert {one.kind for one in store.records()} == {"doc"}


def test_a_note_is_found_by_its_name_and_properties(store):
    store.ingest(DATA / "vault")
    properties = "director: Ines Okafor, Per Lund (People/Lund)\nrelease year: 1987\ntags: films, pottery"
    assert [hit.text for hit in store.recall("Who directed The Blue Kiln?").hits] == [f"The Blue Kiln\n\n{properties}"]


def test_only_a_note_is_named_after_its_file(store, save, tmp_path):
    save("vault/.obsidian/app.json", {})
    save("vault/Glazes/Tenmoku.md", "Iron rich.\n# Firing\nCone 10.")
    save("Shino.md", "Learnt from [[Teo]].")
    save("guide.md", "---\nlayout: post\n---\n# Wedging\nUse `[[ -f x ]]`.\n```toml\n[[tool.kiln]]\n```")
    save("CLAUDE.md", "---\npaths: src\n---\nSee [[Shino]].")
    expected = ["Shino", "See [[Shino]].", "Tenmoku", "Tenmoku > Firing", "Wedging"]
    for scope, path in (
        ("a", tmp_path / "files"),
        ("b", shutil.make_archive(tmp_path / "z", "zip", tmp_path / "files")),
    ):
        store.ingest(path, scope=scope)
        assert sorted(one.text.split("\n")[0] for one in store.records(scope=scope)) == sorted(expected)


def test_a_note_that_the_release_stored_gains_only_its_properties(store, save, monkeypatch):
    note = "---\nglaze: '[[Shino]]'\n---\n# Form\nA low bowl.\n# Price\nForty."
    with monkeypatch.context() as patch:
        patch.setattr(documents, "note_in", lambda *_: None)
        store.ingest(save("Tea bowl.md", note), scope="studio")
    store.forget(*(one.id for one in store.records() if "Forty" in one.text))
    migrated(store)
    for ending in ("\n", "\n\n"):
        store.ingest(save("Tea bowl.md", note + ending), scope="studio")
        assert sorted(texts(store)) == ["Form\n\nA low bowl.", "Tea bowl\n\nglaze: Shino"]
    assert len(list(store.records())) == 2
