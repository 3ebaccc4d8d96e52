"""`erstwhile recall`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from erstwhile.cli.arguments import text_or_stdin, where_option
from erstwhile.cli.common import (
    db_option,
    json_option,
    now_option,
    open_existing,
    open_memory,
    print_json,
    progress_bar,
    say,
    scope_option,
)
from erstwhile.errors import FormatError, ModelError
from erstwhile.features import PATHS
from erstwhile.types import Record, plain

if TYPE_CHECKING:
    from erstwhile.memory import Memory
    from erstwhile.recall.results import Recall

_FILTERS = ("speaker", "source", "kind", "session")
_MOST_PROBLEMS = 5


@click.command("recall")
@click.argument("words", nargs=-1, required=True, metavar="QUESTION")
@click.option("-k", "--k", "--limit", "k", type=int, help="How many records to show. Default: 5, or 10 with --json.")
@click.option("--from", "files", metavar="PATH", multiple=True, help="Answer from these files, and keep nothing.")
@now_option
@click.option("--as-of", metavar="TIME", help="Ask how things stood then.")
@click.option("--between", nargs=2, metavar="START END", help="Ask what happened then. - leaves an end open.")
@scope_option
@click.option("--speaker", metavar="NAME", multiple=True, help="Only what this person said. May be repeated.")
@click.option("--source", metavar="SOURCE", multiple=True, help="Only from this source. May be repeated.")
@click.option("--kind", metavar="KIND", multiple=True, help="Only this kind of record. May be repeated.")
@click.option("--session", metavar="NAME", multiple=True, help="Only from this conversation. May be repeated.")
@where_option
@click.option("--paths", "--path", metavar="NAMES", multiple=True, help=f"Search only by: {', '.join(PATHS)}.")
@click.option("--history/--no-history", default=True, help="--no-history: leave out superseded records.")
@click.option("--deep", is_flag=True, help="Have the reader read more candidates. Slower.")
@click.option("-C", "--around", type=click.IntRange(0, 1_000), default=0, metavar="N", help="Show N turns either side.")
@click.option("--full", is_flag=True, help="Show whole records, not just the passage that matched.")
@click.option("--why", is_flag=True, help="Show each score, and what made it.")
@click.option("--anyway", is_flag=True, help="Show the nearest records even if none answers.")
@db_option
@json_option
def command(
    words: tuple[str, ...],
    files: tuple[str, ...],
    around: int,
    full: bool,
    why: bool,
    anyway: bool,
    db: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the moments that answer QUESTION, or say that there are none."""
    from erstwhile.cli.rendering import Printer, caveats
    from erstwhile.recall import recap

    if files and db:
        raise click.UsageError("--from uses no store, so it cannot be combined with --db")
    question, scope = text_or_stdin(words), options["scope"]
    with _from_files(files) if files else open_existing(db) as memory:
        result = memory.recall(question, **_arguments(options, 10 if as_json else 5))
        turns = _turns(memory, result, around, scope, options["now"])
        if as_json:
            print_json(plain(result) | ({"around": turns} if around else {}))
            return
        printer = Printer(memory, question, scope)
        printer.verdict(result)
        if result.verdict == "nothing" and not (anyway and result.hits):
            say(_way_on(memory, result))
        elif result.hits and result.hits[0].paths == (recap.PATH,):
            for session in result.sessions:
                printer.session(session)
        else:
            for hit in result.hits:
                printer.hit(hit, turns.get(hit.id, ()), full=full, why=why)
    for line in caveats(result):
        say(f"note: {line}", err=True)


def _arguments(options: dict[str, Any], default_k: int) -> dict[str, Any]:
    """The options as `Memory.recall` takes them."""
    between = options["between"] and [None if end in ("-", "") else end for end in options["between"]]
    return {
        **options,
        **{name: list(options[name]) or None for name in _FILTERS},
        "k": default_k if options["k"] is None else options["k"],
        "between": between or None,
        "paths": ",".join(options["paths"]) or None,
    }


def _turns(
    memory: "Memory", result: "Recall", reach: int, scope: str | None, now: str | None
) -> dict[str, list[Record]]:
    hits = [hit for hit in result.hits if reach and hit.is_record]
    return {hit.id: memory.around(hit.id, before=reach, after=reach, scope=scope, now=now) for hit in hits}


def _way_on(memory: "Memory", result: "Recall") -> str:
    if result.hits:
        return "--anyway shows the nearest records."
    if next(memory.records(), None):
        return "No record came near."
    return f"{memory.location} is empty; `erstwhile ingest` and `erstwhile remember` add to it."


@contextmanager
def _from_files(paths: tuple[str, ...]) -> Iterator["Memory"]:
    """A store that holds just these files, for the length of the block."""
    import signal
    from tempfile import TemporaryDirectory

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the folder is removed then too
    with TemporaryDirectory(prefix="erstwhile-") as folder, open_memory(f"{folder}/memory.db") as memory:
        results = [memory.ingest(path, wait=False) for path in paths]
        problems = [problem for result in results for problem in result.problems]
        if not any(result.added for result in results):
            reasons = problems or [note for result in results for note in result.notes]
            raise FormatError(f"found nothing to answer from: {'; '.join(reasons[:_MOST_PROBLEMS])}")
        for problem in problems[:_MOST_PROBLEMS]:
            say(f"problem: {problem}", err=True)
        if len(problems) > _MOST_PROBLEMS:
            say(f"... and {len(problems) - _MOST_PROBLEMS:,} more, which `erstwhile ingest --dry-run` lists", err=True)
        _encode(memory)
        yield memory


def _encode(memory: "Memory") -> None:
    try:
        memory.engine.encoder()  # a first use draws its own bar while it fetches the model
    except ModelError:
        return  # the result's notices say why
    with progress_bar("Encoding") as bar:
        memory.catch_up(progress=bar)
