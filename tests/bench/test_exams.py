"""The exam formats. Every fixture here is invented."""

import gzip
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from erstwhile.bench.exams import load, open_exam, store_path
from erstwhile.errors import FormatError, ModelError

SHARED = Path(__file__).parents[3] / "shared" / "data"
LOCOMO = {
    "sample_id": "conv-1",
    "conversation": {
        "session_10_date_time": "9:00 am on 3 June, 2023",
        "session_10": [{"speaker": "Bo", "dia_id": "D10:1", "text": "Look!", "blip_caption": "a red kite"}],
        "session_2_date_time": "1:56 pm on 8 May, 2023",
        "session_2": [{"speaker": "Ada", "dia_id": "D2:1", "text": "I bought a canoe."}],
    },
    "qa": [
        {"question": "What do they own?", "evidence": ["D2:1; D10:1.", "D7:7"], "category": 1},
        {"question": "Unresolved?", "evidence": ["D"], "category": 4},
        {"question": "What did Bo buy?", "evidence": ["D2:1"], "category": 5},
    ],
}
REALTALK = {
    "session_1_date_time": "02.01.2024, 10:00:00",
    "session_1": [
        {"speaker": "Ada", "dia_id": "D1:1", "clean_text": "Up early", "date_time": "02.01.2024, 10:00:00"},
        {"speaker": "Bo", "dia_id": "D1:2", "clean_text": "Same", "date_time": "03.01.2024, 08:30:05"},
    ],
    "qa": [{"question": "Who was up?", "evidence": ["D1:1"], "category": 1}],
}
LONGMEMEVAL = {
    "question_id": "a1",
    "question_type": "single-session-user",
    "question": "What is my cat called?",
    "question_date": "2023/05/21 (Sun) 10:00",
    "haystack_dates": ["2023/05/22 (Mon) 09:00", "2023/05/20 (Sat) 09:00"],
    "haystack_session_ids": ["answer_x", "filler_y"],
    "haystack_sessions": [
        [{"role": "user", "content": "My cat is Pickle.", "has_answer": True}, {"role": "assistant", "content": "Ah."}],
        [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": " "}],
    ],
}
MESSAGE = {"id": "m1", "at": "2025-01-01T10:00:00Z", "text": "The kiln fires at 1240 degrees."}
QUESTION = {"id": "q1", "question": "How hot is the kiln?", "evidence": ["m1"]}


def only(tmp_path, value):
    (tmp_path / "set.json").write_text(json.dumps(value))
    [exam] = load(tmp_path / "set.json")
    return exam


def folder(path, messages=(MESSAGE,), questions=(QUESTION,)):
    path.mkdir()
    for name, lines in ("messages", messages), ("questions", questions):
        (path / f"{name}.jsonl").write_text("\n".join(x if isinstance(x, str) else json.dumps(x) for x in lines))
    return path


def test_locomo_has_captions_joined_evidence_and_unanswerable_questions(tmp_path):
    exam = only(tmp_path, [LOCOMO])
    assert [row["text"] for row in exam.rows] == ["I bought a canoe.", "Look! a red kite"]
    assert [(q.family, q.evidence) for q in exam.questions] == [("multi_hop", ("D2:1", "D10:1")), ("no_answer", ())]
    assert exam.questions[0].now == datetime(2023, 6, 4, 9, tzinfo=UTC)


def test_realtalk_turns_have_their_own_times(tmp_path):
    assert only(tmp_path, REALTALK).rows[1]["at"] == datetime(2024, 1, 3, 8, 30, 5, tzinfo=UTC)


def test_longmemeval_hides_its_answer_and_asks_after_the_evidence(tmp_path):
    exam = only(tmp_path, [LONGMEMEVAL])
    assert [(row["text"], row["source"]) for row in exam.rows] == [
        ("Hello", "operator"),
        ("My cat is Pickle.", "operator"),
        ("Ah.", "agent"),
    ]
    assert "answer" not in str(exam.rows)
    assert (exam.questions[0].evidence, exam.questions[0].now) == ((exam.rows[1]["ref"],), exam.rows[1]["at"])
    assert only(tmp_path, [LONGMEMEVAL | {"question_id": "a1_abs"}]).questions[0].evidence == ()


def test_a_folder_may_mix_formats(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([LOCOMO]))
    (tmp_path / "b.json.gz").write_bytes(gzip.compress(json.dumps([LONGMEMEVAL]).encode()))
    (tmp_path / "other.json").write_text('{"no": "exam"}')
    folder(tmp_path / "pottery")
    assert [exam.set for exam in load(tmp_path)] == ["locomo", "longmemeval", "pottery"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"questions": [QUESTION | {"stale": ["m9"]}]}, "q1 cites records that are not in messages.jsonl: m9"),
        ({"questions": [QUESTION, QUESTION]}, "'q1' is used more than once"),
        ({"questions": [QUESTION | {"evidence": "m1"}]}, "questions.jsonl:1: expected a list"),
        ({"questions": []}, "holds no questions"),
        ({"messages": [MESSAGE, "{broken"]}, "messages.jsonl:2"),
        ({"messages": [MESSAGE | {"at": "teatime"}]}, "teatime"),
        ({"messages": [{"id": "m1"}]}, "'text' is missing"),
    ],
)
def test_a_faulty_folder_is_refused_with_the_cause(tmp_path, files, cause):
    with pytest.raises(FormatError, match=cause):
        list(load(folder(tmp_path / "exam", **files)))


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.json", b"[1]"), ("a.json", b"\xff{"), ("a.json.gz", b"no"), ("a.json", b'{"qa":1,"session_1":2}')],
)
def test_a_file_that_is_no_exam_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FormatError, match=name):
        list(load(tmp_path / name))


def test_a_kept_store_is_reused_only_for_the_same_rows(tmp_path, no_models):
    [exam], [edited] = load(folder(tmp_path / "a")), load(folder(tmp_path / "b", [MESSAGE | {"text": "Cold."}]))
    with pytest.raises(ModelError, match="cannot be measured"):
        open_exam(exam, tmp_path / "keep", settings=no_models)
    with open_exam(exam, tmp_path / "keep") as memory:
        assert not memory.recall("kiln").lag
    with open_exam(exam, tmp_path / "keep", settings=no_models) as memory:  # building again would need the models
        assert [record.ref for record in memory.records()] == ["m1"]
    assert store_path(exam, tmp_path).stem[-8:] != store_path(edited, tmp_path).stem[-8:]


@pytest.mark.skipif(not SHARED.exists(), reason="needs the public benchmarks in ../shared")
@pytest.mark.parametrize(("name", "counts"), [("locomo", (2760, 760, 237)), ("realtalk", (3521, 280, 0))])
def test_the_public_sets_have_their_stated_sizes(name, counts):
    exams = list(load(SHARED / name))
    answerable = [bool(q.evidence) for exam in exams for q in exam.questions]
    assert (sum(len(exam.rows) for exam in exams), answerable.count(True), answerable.count(False)) == counts
