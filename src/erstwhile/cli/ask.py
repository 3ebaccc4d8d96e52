"""`erstwhile ask`."""

from typing import Any

import click

from erstwhile.cli.common import (
    db_option,
    json_option,
    local_time,
    now_option,
    open_existing,
    print_json,
    say,
    scope_option,
)
from erstwhile.cli.facts import as_of_option
from erstwhile.language.display import one_line


@click.command("ask")
@click.argument("question", nargs=-1, required=True)
@as_of_option
@click.option("--deep", is_flag=True, help="Have the reader read more candidates. Slower.")
@now_option
@scope_option
@db_option
@json_option
def command(question: tuple[str, ...], db: str | None, as_json: bool, **options: Any) -> None:
    """Answer QUESTION with citations, or decline. Without ERSTWHILE_LLM_URL it quotes the best passages."""
    with open_existing(db) as memory:
        answer = memory.ask(" ".join(question), **options)
        if as_json:
            print_json(answer)
            return
        say(answer.text + ("\n" if answer.citations else ""))
        for number, hit in enumerate(answer.citations, 1):
            quoted = f"  {local_time(memory, hit.at)}  {one_line(hit.passage, 160)}" if answer.generated else ""
            say(f"[{number}] {hit.id}{quoted}")
    for notice in answer.notices:
        say(f"Note: {notice}", err=True)
