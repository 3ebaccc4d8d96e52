"""Precision and recall of the promise and priority bridges, through `remember`. A reminder counts as a promise.

python benchmarks/agenda_sentences.py benchmarks/sentences/development.jsonl [--errors]
"""

import argparse
import json
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from erstwhile import Memory, Settings


def detect(texts):
    """For each text, the labels that the bridges give it when an operator says it at nine in the morning."""
    morning = (datetime.now(UTC) + timedelta(days=1)).replace(hour=9, minute=0)
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(Path(folder) / "memory.db", settings=Settings(zone=UTC)) as memory,
    ):
        ids = [memory.remember(text, source="operator", kind="message", at=morning, wait=False).id for text in texts]
        cited = {
            "promise": {one.record for one in memory.intentions.open()},
            "priority": {one.record for one in memory.priorities.open()},
        }
    return [{label for label, records in cited.items() if id in records} for id in ids]


def share(part, whole):
    return f"{part / whole:.2f} ({part}/{whole})" if whole else "none to count"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--errors", action="store_true", help="print the sentences that were got wrong")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.file.read_text("utf-8").splitlines()]
    found = list(zip(rows, detect([row["text"] for row in rows]), strict=True))
    print(f"{len(rows)} sentences")
    for label in ("promise", "priority"):
        right = sum(row["label"] == label and label in labels for row, labels in found)
        claimed, wanted = sum(label in labels for _, labels in found), sum(row["label"] == label for row in rows)
        print(f"{label}: precision {share(right, claimed)}, recall {share(right, wanted)}")
    for row, labels in found if options.errors else ():
        if labels != {row["label"]} - {"none"}:
            print(f"  {row['label']}, taken for {sorted(labels)}: {row['text']}")


if __name__ == "__main__":
    main()
