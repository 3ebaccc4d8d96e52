"""Precision and recall of secret masking, through `Memory.remember`.

    python benchmarks/masking.py FILE [--errors]

Each line of FILE is {"text": ..., "secrets": [substrings]}. A `§` anywhere is dropped: it keeps scanners from taking
the invented secrets for real ones. A secret is caught if no four characters of it in a row are left. A mask is right
if it covers some of a secret.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from erstwhile import Memory

MASK = "[secret]"
TELLING = 4


def hidden_spans(text, stored):
    """Where in `text` each mask of `stored` stands."""
    pattern = r"(\[secret\]|.+?)".join(map(re.escape, stored.split(MASK)))
    found = re.fullmatch(pattern, text, re.DOTALL)
    if not found:
        return [(0, len(text))]
    return [span for span in found.regs[1:] if text[slice(*span)] != MASK]


def score(text, secrets, stored):
    """The secrets that were missed, what was masked wrongly, and the number of masks."""
    spans = hidden_spans(text, stored)
    shown = "".join("\0" if any(a <= at < b for a, b in spans) else letter for at, letter in enumerate(text))
    places = [found.span() for secret in secrets for found in re.finditer(re.escape(secret), text)]
    missed = {text[a:b] for a, b in places if max(map(len, shown[a:b].split("\0"))) >= min(TELLING, b - a)}
    wrong = [text[a:b] for a, b in spans if not any(a < end and start < b for start, end in places)]
    return missed, wrong, len(spans)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--errors", action="store_true", help="list each miss and each wrong mask")
    options = parser.parse_args()
    count = Counter()
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder) / "memory.db") as memory:
        for case in map(json.loads, filter(None, options.file.read_text("utf-8").split("\n"))):
            text, secrets = case["text"].replace("§", ""), {secret.replace("§", "") for secret in case["secrets"]}
            if not all(secret in text for secret in secrets):
                parser.error(f"a secret is not in its text: {text!r}")
            stored = memory.remember(text, wait=False).text
            missed, wrong, masks = score(text, secrets, stored)
            count.update(secrets=len(secrets), caught=len(secrets - missed), masks=masks, right=masks - len(wrong))
            count.update(clean=not secrets, untouched=not secrets and stored == text)
            if options.errors and (missed or wrong):
                print(f"{stored!r}\n    missed {sorted(missed)}, masked wrongly {wrong}")
    for name, part, whole, unit in (
        ("precision", "right", "masks", "masks"),
        ("recall", "caught", "secrets", "secrets"),
        ("untouched", "untouched", "clean", "texts without a secret"),
    ):
        print(f"{name:10}{count[part] / max(count[whole], 1):.3f}  ({count[part]:d} of {count[whole]:d} {unit})")


if __name__ == "__main__":
    main()
