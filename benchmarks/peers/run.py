"""Score and time erstwhile, MemPalace and mem0 on the same exams, in one run. ../README.md says how."""

import json
import os
import subprocess
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import click
from huggingface_hub import hf_hub_download

from erstwhile import ErstwhileError
from erstwhile.bench import metrics
from erstwhile.bench.attempts import DEPTH, Attempt, attempt
from erstwhile.bench.configs import DEFAULT, parse
from erstwhile.bench.exams import load, open_exam
from erstwhile.bench.papers import by_family
from erstwhile.bench.speed.timing import Latency, hardware
from erstwhile.bench.tables import grid
from erstwhile.cli.bench_common import keep_option, paths_argument, print_table
from erstwhile.cli.common import json_option, print_json, say

PEERS = ("mempalace", "mem0")
EXPORT, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
MODEL_FILES = (
    *("onnx/model.onnx", "config.json", "tokenizer.json"),
    *("tokenizer_config.json", "special_tokens_map.json", "vocab.txt"),
)
NO_TELEMETRY = {"MEM0_TELEMETRY": "False", "ANONYMIZED_TELEMETRY": "False", "HF_HUB_DISABLE_TELEMETRY": "1"}
WARM_UPS = ("What was said first?", "Who was there?", "When did it end?")
COLUMNS = ("answerable", "recall@10", "hit@1", "ndcg@10", "stale_error", "median_ms", "p95_ms", "times_ours")


class Peer:
    """A running `worker.py`."""

    def __init__(self, name, process, home):
        self.name, self.about, self._process, self._home = name, name, process, home

    def sit(self, exam):
        """Load an exam into a new store and ask its questions. A peer has no speaker field, so the text names it."""
        rows = [{"ref": row["ref"], "text": _spoken(row)} for row in exam.rows]
        self._call(load=rows, folder=mkdtemp(dir=self._home))
        for text in WARM_UPS:
            self._call(ask=text, k=DEPTH)
        replies = ((question, self._call(ask=question.text, k=DEPTH)) for question in exam.questions)
        return [
            Attempt(question, tuple(dict.fromkeys(reply["refs"])), milliseconds=reply["milliseconds"])
            for question, reply in replies
        ]

    def _call(self, **request):
        try:
            print(json.dumps(request), file=self._process.stdin, flush=True)
            reply = json.loads(self._process.stdout.readline())
        except (BrokenPipeError, ValueError):
            raise click.ClickException(f"{self.name} stopped; its own message is above") from None
        self.about = reply["about"]
        return reply


def _spoken(row):
    return f"{row['speaker']}: {row['text']}" if row.get("speaker") else row["text"]


@contextmanager
def started(name, python, model, scratch):
    """A peer with a home folder of its own, so that it neither reads nor changes the user's settings."""
    home = mkdtemp(dir=scratch)
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("MEMPALACE_", "MEM0_"))}
    command = [python, str(Path(__file__).with_name("worker.py")), name, str(model)]
    environment = inherited | NO_TELEMETRY | {"HOME": home, "USERPROFILE": home}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True
    ) as process:
        yield Peer(name, process, home)


def model_folder(scratch):
    """The stock fp32 export of all-MiniLM-L6-v2, laid out as ChromaDB keeps it."""
    folder = Path(mkdtemp(dir=scratch))
    for name in MODEL_FILES:
        (folder / Path(name).name).symlink_to(hf_hub_download(EXPORT, name, revision=REVISION))
    return folder


def ours(exam, folder, config):
    """erstwhile, the query log included."""
    with open_exam(exam, folder, config.off) as memory:
        for text in WARM_UPS:
            memory.recall(text)
        return [attempt(memory, config, question) for question in exam.questions]


def results(attempts):
    """Each system's scores by family, and its latency."""
    return {
        system: {
            "families": {family: metrics.summary(group) for family, group in by_family(made).items()},
            "latency": asdict(Latency.of([each.milliseconds for each in made])),
        }
        for system, made in attempts.items()
    }


def show(title, systems):
    """One set's table."""
    base, rows = systems["erstwhile"]["latency"]["median"], {}
    for system, found in systems.items():
        median, p95 = found["latency"]["median"], found["latency"]["p95"]
        rows[system] = found["families"]["all"] | {"median_ms": median, "p95_ms": p95, "times_ours": median / base}
    print_table(*grid(title, rows, COLUMNS))
    say("")


@click.command(help=__doc__)
@paths_argument
@click.option("--python", required=True, type=click.Path(exists=True), help="The Python of the peers' environment.")
@click.option("--peer", "names", type=click.Choice(PEERS), multiple=True, default=PEERS, help="Default: both.")
@click.option("--first", type=click.IntRange(1), metavar="N", help="Only the first N conversations of each path.")
@keep_option
@json_option
def main(paths, python, names, first, keep, as_json):
    attempts = defaultdict(lambda: defaultdict(list))
    try:
        exams = [exam for path in paths for exam in islice(load(path), first) if exam.questions]
        with TemporaryDirectory() as scratch, ExitStack() as stack:
            model = model_folder(scratch)
            peers = [stack.enter_context(started(name, python, model, scratch)) for name in names]
            for number, exam in enumerate(exams, 1):
                say(f"{number}/{len(exams)} {exam.name}", err=True)
                attempts[exam.set]["erstwhile"] += ours(exam, keep or scratch, DEFAULT)
                attempts[exam.set]["erstwhile, off=reader"] += ours(exam, keep or scratch, parse("off=reader"))
                for peer in peers:
                    attempts[exam.set][peer.name] += peer.sit(exam)
    except ErstwhileError as error:
        raise click.ClickException(str(error)) from error
    sets = {title: results(systems) for title, systems in attempts.items()}
    if as_json:
        return print_json({"hardware": hardware(), "peers": [peer.about for peer in peers], "sets": sets})
    for title, systems in sets.items():
        show(title, systems)
    say("\n".join([hardware(), *(peer.about for peer in peers)]))


if __name__ == "__main__":
    main()
