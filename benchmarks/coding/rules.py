"""Precision and recall of `Memory.rules` on the invented messages in `rules.txt`, each in a scope of its own."""

import tempfile
from pathlib import Path

from erstwhile import Memory

if __name__ == "__main__":
    lines = Path(__file__).with_name("rules.txt").read_text(encoding="utf-8").splitlines()[1:]
    labelled = [line.split(" | ", 1) for line in lines]
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "memory.db")) as memory:
        said = {"source": "operator", "kind": "message"}
        memory.remember_many(
            {"text": text, "scope": f"{label}/{n}", **said} for n, (label, text) in enumerate(labelled)
        )
        right = [rule.scope.startswith("rule") for rule in memory.rules()]
    rules = sum(label == "rule" for label, _ in labelled)
    print(f"precision {sum(right) / len(right):.2f}, recall {sum(right) / rules:.2f}, of {rules} rules in {len(lines)}")
