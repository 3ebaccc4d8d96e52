"""OpenCode's database: `~/.local/share/opencode/opencode.db`. Kilo's command-line program writes the same."""

import time
from collections.abc import Iterable, Iterator
from functools import partial

from erstwhile.ingest import calls
from erstwhile.ingest.databases import Query, changed, has_tables, opened, stored_object
from erstwhile.ingest.json_items import Json, as_object, as_objects, as_text
from erstwhile.ingest.keys import key, wording
from erstwhile.ingest.reader import AT_REST, File, Found, Problem, Reader, Row
from erstwhile.ingest.turns import Conversation, text_of
from erstwhile.ingest.typed import in_opencode, typed

_FEEDBACK = "rejected permission to use this specific tool call with the following feedback: "
_MARKS = """
    SELECT CAST(session_id AS TEXT), count(*) || ' ' || total(time_updated) || ' ' || total(size) FROM (
        SELECT session_id, time_created, time_updated, octet_length(data) AS size FROM message UNION ALL
        SELECT session_id, time_created, time_updated, octet_length(data) FROM part
    ) GROUP BY 1 ORDER BY min(time_created)"""


def folder_of(session: Json, messages: Iterable[Json]) -> str:
    """Where a session was held."""
    named = (as_text(as_object(message.get("path")).get("cwd")) for message in messages)
    return as_text(session.get("directory")) or next(filter(None, named), "")


def message_rows(file: File, chat: Conversation, message: Json, parts: list[Json]) -> Iterator[Found]:
    """The rows of one message. Parts that are still being written are left for the next import."""
    times = as_object(message.get("time"))
    chat.at = created = times.get("created") or chat.at
    parts = [part for part in parts if not (part.get("synthetic") or part.get("ignored"))]
    if any("text" in part and part.get("type") not in ("text", "reasoning") for part in parts):
        yield Problem(chat.origin, "a text is in a part of no known type")
    if message.get("role") == "user":
        yield from _turn(chat, "operator", typed(in_opencode(parts)), as_text(message.get("id")))
    elif message.get("role") == "assistant" and message.get("summary") is not True:
        is_recent = isinstance(created, int) and created > (time.time() - AT_REST.total_seconds()) * 1000
        is_open = is_recent and file.growing and not times.get("completed")
        file.waiting |= is_open
        for part in parts:
            span = as_object(part.get("time") or as_object(part.get("state")).get("time"))
            chat.at = span.get("start") or chat.at
            if is_open and not span.get("end"):
                continue
            if part.get("type") == "text":
                yield from _turn(chat, "agent", as_text(part.get("text")), as_text(part.get("id")))
            elif part.get("type") == "tool":
                yield from _tool(chat, part, as_object(part.get("state")))


def _turn(chat: Conversation, source: str, text: str, ref: str) -> Iterator[Row]:
    for row in chat.turn(source, text, ref=ref, identity=chat.within(ref)):
        if chat.hooked and isinstance(chat.at, int):  # a fork copies turns under new ids, and keeps their times
            said = key("opencode", chat.at, source, wording(text))
            row["keys"].append(key(said, chat.count(said)))
        yield row


def _tool(chat: Conversation, part: Json, state: Json) -> Iterator[Row]:
    call_id, arguments, more = (
        as_text(part.get("callID")),
        as_object(state.get("input")),
        as_object(state.get("metadata")),
    )
    error, refused, reason = as_text(state.get("error")).partition(_FEEDBACK)
    if refused and error != "The user ":
        error, reason = error + refused + reason, ""
    output = calls.REFUSED if reason else error or as_text(state.get("output"))
    was_killed = more.get("exit", 0) is None
    ended = calls.exited(output, more.get("exit"), failed=was_killed or state.get("status") == "error")
    chat.call(call_id, as_text(part.get("tool")), arguments)
    yield from chat.result(call_id, ended if state.get("status") in ("completed", "error") else None)
    yield from chat.unfinished()
    yield from chat.answer(call_id, "", reason)
    if part.get("tool") == "question" and isinstance(answers := more.get("answers"), list):
        for question, answer in zip(as_objects(arguments.get("questions")), answers, strict=False):
            yield from chat.answer(call_id, as_text(question.get("question")), text_of(answer, ", "))


def _objects(rows: list[tuple[str, bytes]], origin: str, problems: list[Problem]) -> list[Json]:
    found = [(name, stored_object(data, f"{origin}#{name}")) for name, data in rows]
    problems += [value for _, value in found if isinstance(value, Problem)]
    return [value | {"id": name} for name, value in found if isinstance(value, dict)]


def _session(file: File, query: Query, name: str) -> Iterator[Found]:
    columns = [column for (column,) in query("SELECT name FROM pragma_table_info('session')")]
    rows = query("SELECT * FROM session WHERE id = ?", name) if columns else []
    session = dict(zip(columns, rows[0], strict=False)) if rows else {}
    if session.get("parent_id"):
        return
    problems: list[Problem] = []
    select = "SELECT id, CAST(data AS BLOB) FROM"
    messages = _objects(
        query(f"{select} message WHERE session_id = ? ORDER BY time_created, id", name), file.name, problems
    )
    chat = Conversation("opencode", name, at=session.get("time_created"), hooked=True)
    if folder := folder_of(session, messages):
        chat.scope = file.project(folder, chat.at)
    for message in messages:
        chat.origin = f"{file.name}#{message['id']}"
        parts = _objects(query(f"{select} part WHERE message_id = ? ORDER BY id", message["id"]), file.name, problems)
        yield from message_rows(file, chat, message, parts)
    yield from problems


def _read(file: File) -> Iterator[Found]:
    with opened(file) as query:
        yield from changed(file, query(_MARKS), partial(_session, file, query))


READER = Reader("OpenCode", lambda file: has_tables(file, "message", "part"), _read, live=True, by_program=True)
