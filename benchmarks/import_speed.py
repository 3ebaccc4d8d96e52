"""Time the import of a large ChatGPT export, and measure the memory that it takes.

    python benchmarks/import_speed.py --megabytes 500 --sentences benchmarks/exams

The export is built from the messages of the exams, so that its vocabulary is realistic. No model is loaded.
"""

import argparse
import json
import random
import resource
import sys
import tempfile
import time
import uuid
from pathlib import Path

from erstwhile import Memory

TURNS = 40


def conversation(number: int, texts: list[str], chance: random.Random) -> dict[str, object]:
    mapping, parent = {}, None
    for turn in range(TURNS):
        name = str(uuid.UUID(int=chance.getrandbits(128)))
        message = {
            "id": name,
            "author": {"role": ("user", "assistant")[turn % 2], "name": None, "metadata": {}},
            "create_time": 1_700_000_000 + number * 3600 + turn * 20,
            "content": {"content_type": "text", "parts": [chance.choice(texts)]},
            "status": "finished_successfully",
            "recipient": "all",
            "metadata": {"request_id": name, "timestamp_": "absolute"},
        }
        mapping[name], parent = {"id": name, "parent": parent, "message": message}, name
    return {"id": f"chat-{number}", "title": f"Chat {number}", "current_node": parent, "mapping": mapping}


def build(path: Path, megabytes: float, texts: list[str]) -> int:
    """Write the export and count its messages."""
    chance, count = random.Random(0), 0
    with path.open("w") as file:
        while file.tell() < megabytes * 1e6:
            file.write(("," if count else "[") + json.dumps(conversation(count, texts, chance)))
            count += 1
        file.write("]")
    return count * TURNS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=500)
    parser.add_argument("--sentences", type=Path, default=Path(__file__).parent / "exams")
    options = parser.parse_args()
    files = sorted(options.sentences.rglob("messages.jsonl"))
    texts = [json.loads(line)["text"] for file in files for line in file.read_text("utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "memory.db")) as memory:
        export = Path(folder, "conversations.json")
        messages = build(export, options.megabytes, texts)
        start, processor = time.perf_counter(), time.process_time()
        result = memory.ingest(export, wait=False)
        seconds, processor = time.perf_counter() - start, time.process_time() - processor
        if result.added != messages:
            sys.exit(f"{result.added} of {messages} messages were stored: {result.problems[:3]}")
        start = time.perf_counter()
        memory.ingest(export, wait=False)
        again = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{messages:,} messages in {options.megabytes:g} MB: {seconds:.1f} s")
    print(f"{messages / seconds:,.0f} a second ({messages / processor:,.0f} a second of processor time)")
    print(f"peak resident memory {peak:.0f} MB; unchanged file again in {again * 1000:.1f} ms")


if __name__ == "__main__":
    main()
