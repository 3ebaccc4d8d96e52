"""Gemini's chats in Google Takeout: `MyActivity.json`, which has a prompt and its reply in each entry."""

import re
from collections.abc import Iterator

from erstwhile.errors import FormatError
from erstwhile.ingest.html_text import html_text
from erstwhile.ingest.json_items import Item, Json, as_objects, as_text, json_items
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Note, Problem, Reader
from erstwhile.ingest.turns import Conversation

_PRODUCT = re.compile(r"Gemini|\bBard\b")
_PAGE = re.compile(r'mdl-typography--title">[^<]{0,40}(?:Gemini|Bard)')
_CHAT = re.compile(r"gemini\.google\.com/(?:u/\d+/)?(?:app|gem/\w+)/(?:c/)?([\w-]{1,100})")
_PROMPTED = re.compile(
    r"(?:Prompted|Asked|Said|Hiciste la petición|Υποβλήθηκε το ερώτημα|Eingegebener Prompt:)(?:\s+|\Z)"
)
_LABEL = re.compile(r"[^\s:：]{1,30}(?: [^\s:：]{1,30}){0,3}\s?(?::\s|：)\s*")
"""How most languages say "Prompted". Feedback has a label too, but never a reply."""
_OTHER_ACTIVITY = re.compile(r"(?:Used|Created|Gave|Selected|Cleared)\s|.{0,40}Gemini Canvas")


def _is_gemini(entry: Json) -> bool:
    """Another product's `header` may name a page or an app that is called Gemini."""
    products = entry.get("products")
    names = map(as_text, products if isinstance(products, list) else [entry.get("header")])
    return {"header", "time"} <= entry.keys() and any(map(_PRODUCT.search, names))


def _session(entry: Json) -> str:
    """Older entries do not say which chat they belong to, so a day's are kept together."""
    links = entry.get("titleUrl"), *(detail.get("url") for detail in as_objects(entry.get("details")))
    found = _CHAT.search(" ".join(map(as_text, links)))
    return f"gemini-{found[1] if found else as_text(entry['time'])[:10]}"


def _read(file: File) -> Iterator[Found]:
    if file.suffix == ".html":
        raise FormatError(
            "it is Gemini's activity as HTML; export it as JSON (Takeout > My Activity > Multiple formats)"
        )
    entries: list[Item] = []
    try:
        for item in json_items(file):
            if isinstance(item, Problem):
                yield item
            elif _is_gemini(item.value):
                entries.append(item)
    except FormatError:  # what came before the break is kept
        yield from _turns(file, entries)
        raise
    yield from _turns(file, entries)


def _turns(file: File, entries: list[Item]) -> Iterator[Found]:
    answered = (as_text(item.value.get("title")) for item in entries if item.value.get("safeHtmlItem"))
    labels = {found[0].strip() for title in answered if (found := _LABEL.match(title))}
    for origin, entry, _ in sorted(entries, key=lambda item: as_text(item.value["time"])):
        title = as_text(entry.get("title"))
        reply = "\n\n".join(html_text(as_text(part.get("html"))) for part in as_objects(entry.get("safeHtmlItem")))
        label = _LABEL.match(title)
        if _OTHER_ACTIVITY.match(title):
            title = ""
        elif prefix := _PROMPTED.match(title) or (label and label[0].strip() in labels and label):
            title = title[prefix.end() :]
        elif reply:
            yield Note(file.name, 'its words for "Prompted" are unknown, and stay at the start of each prompt')
        else:
            yield Note(file.name, "entries with no reply and no known sign of a prompt are left out")
            continue
        chat = Conversation("gemini", _session(entry), at=entry["time"], origin=origin)
        yield from chat.turn("operator", title, ref=f"prompt {as_text(chat.at)}")
        yield from chat.turn("agent", reply, ref=f"reply {as_text(chat.at)}")
    yield UNDERSTOOD


def _recognises(file: File) -> bool:
    if file.suffix == ".html" and file.head:
        with file.text() as page:
            return bool(_PAGE.search(page.read(1 << 20)))  # its style sheet alone is longer than `head`
    return any(_is_gemini(item.value) for item in file.sample)


READER = Reader("Gemini Takeout", _recognises, _read, by_program=True)
