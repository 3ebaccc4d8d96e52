"""LoCoMo, REALTALK and LongMemEval in their authors' formats. Their times have no zone and are taken as UTC."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from erstwhile.bench.exams.shapes import NO_ANSWER, Exam, Question

Json = dict[str, Any]

_SESSION = re.compile(r"session_(\d+)")
_LOCOMO_FAMILIES = {1: "multi_hop", 2: "temporal", 3: "open_domain", 4: "single_hop", 5: NO_ANSWER}
_REALTALK_FAMILIES = {**_LOCOMO_FAMILIES, 3: "commonsense"}
_SOURCES = {"user": "operator", "assistant": "agent"}


def locomo(sample: Json) -> Exam:
    """One conversation. Every turn carries its session's time."""
    conversation = sample["conversation"]
    rows = [
        _turn(turn, turn["text"], session, _utc(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y"))
        for session, turn in _turns(conversation)
    ]
    return _chat("locomo", str(sample["sample_id"]), rows, sample["qa"], _LOCOMO_FAMILIES)


def realtalk(chat: Json, name: str) -> Exam:
    """One chat. Every turn has its own time."""
    rows = [
        _turn(turn, turn["clean_text"], session, _utc(turn["date_time"], "%d.%m.%Y, %H:%M:%S"))
        for session, turn in _turns(chat)
    ]
    return _chat("realtalk", name, rows, chat["qa"], _REALTALK_FAMILIES)


def longmemeval(item: Json) -> Exam:
    """One question with its own history. Sessions are renumbered, because their ids give the answer away."""
    dated = zip(map(_longmemeval_time, item["haystack_dates"]), item["haystack_sessions"], strict=True)
    rows, evidence = [], []
    for number, (at, turns) in enumerate(sorted(dated, key=lambda pair: pair[0]), 1):
        for place, turn in enumerate(turns, 1):
            if turn["content"].strip():
                ref = f"s{number}:{place}"
                rows.append(_row(ref, turn["content"], at, f"s{number}", turn["role"], _SOURCES[turn["role"]]))
                evidence += [ref] if turn.get("has_answer") else []
    name = str(item["question_id"])
    now = max(_longmemeval_time(item["question_date"]), rows[-1]["at"])
    if name.endswith("_abs"):
        return Exam("longmemeval", name, rows, [Question(name, NO_ANSWER, item["question"], now)])
    question = Question(name, item["question_type"], item["question"], now, tuple(evidence))
    return Exam("longmemeval", name, rows, [question] if evidence else [])


def _utc(text: str, layout: str) -> datetime:
    return datetime.strptime(text, layout).replace(tzinfo=UTC)


def _longmemeval_time(text: str) -> datetime:
    return _utc(text, "%Y/%m/%d (%a) %H:%M")


def _turns(conversation: Json) -> Iterator[tuple[str, Json]]:
    numbers = sorted(int(found[1]) for found in map(_SESSION.fullmatch, conversation) if found)
    return ((f"session_{n}", turn) for n in numbers for turn in conversation[f"session_{n}"])


def _row(ref: str, text: str, at: datetime, session: str, speaker: str, source: str) -> Json:
    said = {"ref": ref, "text": text, "at": at, "session": session}
    return {**said, "speaker": speaker, "source": source, "kind": "message"}


def _turn(turn: Json, text: str, session: str, at: datetime) -> Json:
    caption = turn.get("blip_caption")
    shown = " ".join(caption) if isinstance(caption, list) else caption
    return _row(turn["dia_id"], f"{text} {shown}" if shown else text, at, session, turn["speaker"], "operator")


def _chat(set_name: str, name: str, rows: list[Json], asked: list[Json], families: dict[int, str]) -> Exam:
    rows = sorted((row for row in rows if row["text"].strip()), key=lambda row: row["at"])
    known, now = {row["ref"] for row in rows}, rows[-1]["at"] + timedelta(days=1)
    questions = []
    for number, entry in enumerate(asked, 1):
        family = families[entry["category"]]
        evidence = () if family == NO_ANSWER else _resolved(entry["evidence"], known)
        if evidence or family == NO_ANSWER:
            questions.append(Question(f"{name}:{number}", family, entry["question"], now, evidence))
    return Exam(set_name, name, rows, questions)


def _resolved(cited: list[str], known: set[str]) -> tuple[str, ...]:
    """The cited turns that exist. Some entries join several ids, or end in a full stop."""
    return tuple(dict.fromkeys(ref for ref in re.findall(r"D\d+:\d+", " ".join(cited)) if ref in known))
