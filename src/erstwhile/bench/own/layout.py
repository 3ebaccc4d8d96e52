"""The files in the folder of an exam on one's own history."""

ABOUT = "exam.json"
"""Which store and scope the exam is about, and when its questions are asked."""
WORKSHEET, REWORDING = "worksheet.jsonl", "rewording.jsonl"
"""The only files that a writer is given."""
SOURCES = "sources.jsonl"
SPLITS = {"development": "development.jsonl", "held-out": "held-out.jsonl"}
KEY = "key.jsonl"
SEAL = "seal.json"
RUNS = "held-out-runs.jsonl"
