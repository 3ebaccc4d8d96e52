"""`erstwhile bench draft`, `reword`, `seal` and `fit`: an exam on one's own history."""

from pathlib import Path
from shlex import quote

import click

from erstwhile.bench import metrics
from erstwhile.bench.configs import DEFAULT
from erstwhile.bench.own import drafting, layout, sealing, writing
from erstwhile.bench.papers import open_own
from erstwhile.cli import bench_common as shared
from erstwhile.cli.common import db_option, json_option, print_json, progress_bar, say, scope_option
from erstwhile.types import Source

exam_argument = click.argument("exam", type=shared.FOLDER)
_SOURCES = click.Choice([source.value for source in Source])


@click.command()
@exam_argument
@click.option("--count", type=click.IntRange(1, 10_000), default=100, show_default=True, help="Moments to sample.")
@click.option("--source", "sources", type=_SOURCES, multiple=True, help="Sample only what this source said.")
@shared.llm_option
@shared.seed_option
@scope_option
@db_option
@json_option
def draft(
    exam: Path,
    count: int,
    sources: tuple[str, ...],
    llm: bool,
    seed: int,
    scope: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """Sample moments from your store into a worksheet in the folder EXAM.

    Each line has a subject and a value, never the source's text. With --llm, an existing worksheet's blanks are filled.
    """
    model, sheet = writing.configured_llm() if llm else None, exam / layout.WORKSHEET
    sampled = 0
    if not (model and sheet.exists()):
        with open_own(db, DEFAULT) as memory:
            sampled = drafting.draft(memory, exam, count, seed=seed, scope=scope, sources=sources)
    if model:
        with progress_bar("Writing") as progress:
            writing.write_questions(exam, model, progress)
    if as_json:
        return print_json({"worksheet": sheet, "sampled": sampled, "instruction": writing.INSTRUCTION})
    if sampled:
        say(f"Sampled {sampled} moments into {sheet}.")
    if model:
        say(f"{model.name} wrote the questions.")
    else:
        say('Give that file, and no other, to a person or a model. They fill in each "question", or leave it blank:')
        say(f"  {writing.INSTRUCTION}")
    say(f"Then: erstwhile bench seal {quote(str(exam))}")


@click.command()
@exam_argument
@shared.llm_option
@json_option
def reword(exam: Path, llm: bool, as_json: bool) -> None:
    """Have a second writer, who sees only the questions, reword them."""
    model, sheet = writing.configured_llm() if llm else None, exam / layout.REWORDING
    if (exam / layout.SEAL).exists():
        raise click.UsageError(f"{exam} is already sealed")
    count = writing.start_rewording(exam)
    if model:
        with progress_bar("Rewording") as progress:
            writing.reword_questions(exam, model, progress)
    if as_json:
        return print_json({"sheet": sheet, "questions": count, "instruction": writing.REWORD_INSTRUCTION})
    todo = f'Fill in "reworded" for the {count} questions in {sheet}:\n  {writing.REWORD_INSTRUCTION}'
    say(f"{model.name} reworded {count} questions in {sheet}." if model else todo)
    say(f"Then: erstwhile bench seal {quote(str(exam))}")


@click.command()
@exam_argument
@click.option("--held-share", type=click.FloatRange(0, 1), default=0.5, show_default=True, help="The share held out.")
@shared.seed_option
@db_option
@json_option
def seal(exam: Path, held_share: float, seed: int, db: str | None, as_json: bool) -> None:
    """Check the questions in EXAM, split them, and put the key in its own file."""
    sealed = sealing.seal(exam, db, held_share=held_share, seed=seed)
    if as_json:
        return print_json(sealed)
    say(f"Sealed {sealed.development} development and {sealed.held_out} held-out questions.")
    for label, count in {"no answer": sealed.unanswerable, **sealed.flagged}.items():
        say(f"  {label}: {count}")
    for reason in dict.fromkeys(sealed.dropped.values()):
        say(f"  dropped, {reason}: {', '.join(name for name, why in sealed.dropped.items() if why == reason)}")
    say(f"Then: erstwhile bench report {quote(str(exam))}")


@click.command()
@click.argument("exam", type=shared.FOLDER, required=False)
@click.option("--metric", default="ndcg@10", show_default=True, metavar="NAME", help=shared.METRIC_HELP)
@click.option("--dry-run", is_flag=True, help="Fit and compare, but adopt nothing.")
@click.option("--reset", is_flag=True, help="Go back to the shipped weights.")
@shared.keep_option
@db_option
@json_option
def fit(
    exam: Path | None, metric: str, dry_run: bool, reset: bool, keep: Path | None, db: str | None, as_json: bool
) -> None:
    """Refit ranking and verdicts on a sealed exam; adopt what wins on its held-out part."""
    from erstwhile.bench.own import refitting
    from erstwhile.recall.weights import adopt

    if reset and not dry_run:
        with open_own(sealing.store_of(exam, db) if exam else db, DEFAULT) as memory:
            adopt(memory.engine, None)
        return print_json({"reset": True}) if as_json else say("The store uses the shipped weights.")
    if exam is None or reset:
        raise click.UsageError("name a sealed exam, or give --reset without --dry-run")
    with shared.store_folder(keep) as folder, progress_bar("Comparing") as progress:
        result = refitting.fit(exam, db, folder, metrics.metric(metric), keep=not dry_run, progress=progress)
    if as_json:
        return print_json(result)
    shared.print_differences("held-out", result.differences)
    say(f"\n{sealing.run_notice(result.run)}")
    if result.adopted:
        say("The new weights won, and the store now uses them. `erstwhile bench fit --reset` undoes that.")
    else:
        say(f"The new weights {'won' if result.won else 'did not clearly win'}, and were not adopted: {result.weights}")
