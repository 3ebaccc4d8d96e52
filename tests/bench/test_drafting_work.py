"""Drafting an exam from an agent's work with tools. Every record here is invented."""

import json

import pytest

from erstwhile import Memory
from erstwhile.bench.own import drafting, writing

COMMIT = """Ran: git add . && git commit -m "$(cat <<'EOF'
fix(labels): shrink the barcode on parcel labels

Handheld scanners missed the quiet zone
at the torn edge.

Signed-off-by: Odile Marsh
EOF
)\""""
REPLY = "Done. The nightly invoice export stalled because a stale worker held the ledger lock."
WORK = [
    ("operator", "Why is the invoice export of the billing job stuck?"),
    ("agent", "The parser cache looks odd here because Redis dropped 14 warm keys. Let me check."),
    ("tool", "Ran: grep -rn ledgerLock src/billing --max-count 12"),
    ("agent", REPLY),
    ("operator", "Refund emails for wholesale customers must quote the original purchase order."),
    ("tool", COMMIT),
    ("agent", "Committed as 4be91c2, and all 212 tests pass."),
]


def drafted(db, folder, turns, **options):
    rows = [
        {"text": text, "source": source, "kind": "message", "session": "s", "at": f"2025-03-01T10:{n:02}:00Z"}
        for n, (source, text) in enumerate(turns)
    ]
    with Memory(db) as memory:
        memory.remember_many(rows)
        drafting.draft(memory, folder, 20, **options)
    return [json.loads(line) for line in (folder / "worksheet.jsonl").read_text().splitlines()]


def shown(sheet):
    return {(line["wanted"], line["subject"], line["value"], line["topic"]) for line in sheet}


def test_reasons_commits_and_rules_are_drafted_and_narration_and_calls_are_not(db, tmp_path):
    sheet = drafted(db, tmp_path, WORK)
    assert shown(sheet) == {
        ("reason", "stalled, nightly invoice export", "ledger lock, stale worker held", "billing job stuck"),
        ("outcome", "barcode, parcel labels, shrink", "Handheld scanners missed, quiet zone, torn edge", ""),
        ("rule", "Refund emails, wholesale customers", "original purchase order, quote", ""),
    }


@pytest.mark.parametrize(
    ("call", "value"),
    [
        (COMMIT[: COMMIT.index("rn edge")], "Handheld scanners missed, quiet zone"),
        (
            "Ran: git commit -m 'Shrink parcel label barcodes\n\nScanners missed the quiet zone'",
            "quiet zone, Scanners missed",
        ),
    ],
)
def test_a_commit_message_is_read_in_quotes_or_cut_short(db, tmp_path, call, value):
    [line] = drafted(db, tmp_path, [("tool", call)])
    assert line["value"] == value


def test_a_failed_commit_and_a_guess_are_skipped(db, tmp_path):
    turns = [
        *WORK[:4],
        ("operator", "The weekly stock report probably broke because the supplier feed changed its date column."),
        ("tool", COMMIT + "\nFailed: hook rejected"),
    ]
    subjects = {line["subject"] for line in drafted(db, tmp_path, turns)}
    assert subjects == {"stalled, nightly invoice export"}


def test_a_chat_that_only_looks_things_up_is_drafted_as_a_chat(db, tmp_path):
    turns = [("operator", "We insured the kiln for 410 crowns."), ("tool", "Called weather for Brno at 14 hours")]
    assert drafted(db, tmp_path, turns) == [
        {"id": "q001", "subject": "crowns, insured, kiln", "value": "410", "question": ""}
    ]


@pytest.mark.parametrize(
    ("question", "dropped"),
    [
        ("Why did the invoice export hang?", {}),
        ("Was it the ledger lock that a stale worker held?", {"q001": "gives its own answer"}),
    ],
)
def test_a_question_on_work_cites_the_reply_and_may_not_hold_most_of_its_answer(db, tmp_path, question, dropped):
    [line] = drafted(db, tmp_path, WORK, sources=["agent"])
    (tmp_path / "worksheet.jsonl").write_text(json.dumps(line | {"question": question}))
    assert json.loads((tmp_path / "sources.jsonl").read_text())["first_mention"] is False
    with Memory(db) as memory:
        collected = writing.collect(tmp_path, memory)
        cited = [memory.get(asked.evidence[0]).text for asked in collected.questions]
    assert (collected.dropped, cited) == (dropped, [] if dropped else [REPLY])
