"""Assemble the report. Every piece of stored or exam text passes through `_safe`."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from html import escape
from importlib.resources import files
from itertools import groupby
from pathlib import Path

from erstwhile import __version__
from erstwhile.bench import metrics
from erstwhile.bench.attempts import DEPTH, Moment
from erstwhile.bench.configs import Config
from erstwhile.bench.exams.files import write_text
from erstwhile.bench.papers import Paper
from erstwhile.bench.report import plots
from erstwhile.bench.report.misses import SEARCHED, Miss, misses
from erstwhile.bench.scoring import ORACLE, Scored, score
from erstwhile.bench.tables import Table, figure, tables
from erstwhile.language.display import printable
from erstwhile.types import Progress

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>erstwhile: recall report</title>"""
_HEADLINES = {
    "recall@10": "of the evidence is in the first ten hits",
    "hit@1": "of first hits are evidence",
    "stale_error": "of changed things show an old version first",
    "false_finds": "of unanswerable questions are called found",
}
_OPEN_KINDS = ("not found", "stale first")


def write_report(
    path: Path, papers: Sequence[Paper], config: Config, notices: Sequence[str] = (), progress: Progress | None = None
) -> list[Scored]:
    """Score `config` beside the baselines and each path alone, write the page, and give the scores."""
    results = score(papers, config, each_path=True, progress=progress)
    style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    about = f"erstwhile {__version__}, configuration “{config.name}”, {datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    parts = [_HEAD, f"<style>{style}</style><h1>Recall report</h1><p class=quiet>{_safe(about)}</p>"]
    parts += (f"<p class=notice>{_safe(notice)}</p>" for notice in notices)
    for scored in results:
        own = [paper for paper in papers if paper.set == scored.set]
        parts += (*_scores(scored), *_misses(misses(own, scored.attempts(scored.tested), config)))
    write_text(path, "\n".join(parts))
    return results


def _safe(text: str) -> str:
    return escape(printable(text))


def _scores(scored: Scored) -> Iterator[str]:
    overall = scored.systems[scored.tested]["all"]
    yield f"<h2>{_safe(scored.set)}</h2>"
    yield f"<p class=quiet>{overall['answerable']} questions with an answer, {overall['unanswerable']} without.</p>"
    shown = ((overall[name], words) for name, words in _HEADLINES.items())
    cards = (f"<p><b>{value:.0%}</b>{words}</p>" for value, words in shown if value is not None)
    yield f"<div class=cards>{''.join(cards)}</div><div class=plots>{''.join(_plots(scored))}</div>"
    yield f"<div class=tables>{''.join(map(_table, tables(scored)))}</div>"


def _plots(scored: Scored) -> Iterator[str]:
    systems = list(dict.fromkeys((scored.tested, "bm25", "vector", ORACLE)))
    families = [family for family, scores in scored.systems[scored.tested].items() if scores["answerable"]]
    heights = {family: [scored.systems[name][family]["recall@10"] or 0 for name in systems] for family in families}
    yield plots.bars(heights, systems, "Recall@10 by family")
    depths = [metrics.metric(f"recall@{k}") for k in range(1, DEPTH + 1)]
    yield plots.curves({name: [at.mean(scored.attempts(name)) or 0 for at in depths] for name in systems}, "Recall@k")
    yield plots.reliability(metrics.reliability(scored.attempts(scored.tested)), "Share right in the first five")


def _table(table: Table) -> str:
    head = "".join(f"<th>{_safe(name)}</th>" for name in table.header)
    body = "".join(f"<tr>{''.join(f'<td>{_safe(cell)}</td>' for cell in row)}</tr>" for row in table.rows)
    return f"<table><tr>{head}</tr>{body}</table>"


def _misses(found: Sequence[Miss]) -> Iterator[str]:
    yield f"<h3>Misses: {len(found)}</h3>"
    for kind, group in groupby(found, key=lambda miss: miss.kind):
        cards = list(map(_miss, group))
        opened = " open" if kind in _OPEN_KINDS else ""
        yield f"<details{opened}><summary>{kind.capitalize()}: {len(cards)}</summary>{''.join(cards)}</details>"


def _miss(miss: Miss) -> str:
    made, question = miss.attempt, miss.attempt.question
    labels = (question.id, question.family, f"verdict {made.verdict} ({figure(made.strength)})", *question.flags)
    expected = "".join(_moment(*pair) for pair in miss.expected) or "<p class=quiet>Nothing: it has no answer.</p>"
    instead = "".join(_moment(*pair) for pair in miss.instead) or "<p class=quiet>Nothing.</p>"
    return (
        f"<article><header><b>{_safe(question.text)}</b><br><span class=quiet>{_safe(' · '.join(labels))}</span>"
        f"</header><div><h4>Expected</h4>{expected}</div><div><h4>Came instead</h4>{instead}</div></article>"
    )


def _moment(rank: int | None, moment: Moment) -> str:
    said = f"{moment.at:%Y-%m-%d} {moment.speaker or ''}"
    place = f"<span class=rank title='{moment.id}'>{f'rank {rank}' if rank else f'past {SEARCHED}'}</span>"
    return f"<p>{place} <span class=quiet>{_safe(said)}</span> {_safe(moment.text)}</p>"
