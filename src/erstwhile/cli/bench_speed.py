"""`erstwhile bench speed`."""

from collections.abc import Iterator
from pathlib import Path

import click

from erstwhile.bench.exams import load_all
from erstwhile.bench.speed.corpus import gather
from erstwhile.bench.speed.large import LargeStore
from erstwhile.bench.speed.timing import NEW_TURNS, Speed, measure
from erstwhile.cli.bench_common import keep_option, paths_argument, print_table, store_folder
from erstwhile.cli.common import json_option, print_json, progress_bar, say


@click.command()
@paths_argument
@click.option("--size", type=click.IntRange(10), default=200_000, show_default=True, help="Messages in the store.")
@click.option("--questions", type=click.IntRange(5), default=400, show_default=True, help="Warm recalls to time.")
@click.option("--consolidate/--no-consolidate", default=True, help="Whether to consolidate the store, and time that.")
@click.option("--build-only", is_flag=True, help="Build the store in --keep, print its path and stop.")
@keep_option
@json_option
def command(
    paths: tuple[Path, ...],
    size: int,
    questions: int,
    consolidate: bool,
    build_only: bool,
    keep: Path | None,
    as_json: bool,
) -> None:
    """Time recall, indexing and consolidation on a large store.

    The store is built from the sentences of the exams at PATHS, and asked their questions. With --keep, an interrupted
    build carries on where it stopped.
    """
    if build_only and not keep:
        raise click.UsageError("--build-only needs --keep")
    material = gather(load_all(paths))
    with store_folder(keep) as folder:
        store = LargeStore(material.sentences, size, folder)
        with progress_bar("Storing") as progress:
            store.build(progress)
        if consolidate:
            with progress_bar("Consolidating") as progress:
                store.consolidate(progress)
        if build_only:
            return print_json({"store": store.path}) if as_json else say(str(store.path))
        speed = measure(store, material, questions)
    if as_json:
        return print_json(speed)
    say(f"{speed.messages:,} messages of {speed.words_per_turn:.0f} words on average\n{speed.hardware}\n")
    print_table(("measure", "result"), _lines(speed), labels=2)


def _lines(speed: Speed) -> Iterator[tuple[str, str]]:
    for name, latency in ("Warm recall", speed.warm), ("Deep recall", speed.deep):
        yield name, f"median {latency.median:.1f} ms, p95 {latency.p95:.1f} ms ({latency.count} questions)"
    yield "Cold `erstwhile recall`", f"{speed.cold_seconds:.2f} s"
    if speed.resident_bytes and speed.deep_resident_bytes:
        yield (
            "Peak resident",
            f"{speed.resident_bytes / 1e6:.0f} MB, {speed.deep_resident_bytes / 1e6:.0f} MB with deep",
        )
    yield "File", f"{speed.bytes_per_turn:,.0f} bytes a turn"
    yield "The encoder alone", f"{speed.encoder_rate:.0f} turns a second"
    ratio = speed.indexing_rate / speed.encoder_rate
    yield "Storing and indexing", f"{speed.indexing_rate:.0f} turns a second, {ratio:.2f} of the encoder alone"
    yield "  over the whole build", f"{speed.build_rate:.0f} turns a second"
    if speed.consolidate_seconds is not None:
        yield "Consolidating everything", f"{speed.consolidate_seconds:.1f} s"
        yield f"  after {NEW_TURNS} new turns", f"{speed.consolidate_new_seconds:.2f} s"
