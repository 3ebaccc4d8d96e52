"""Refit the models that choose what to inject, and measure them on stores that they were not fitted on.

python benchmarks/context_fit.py benchmarks/exams [MORE_EXAMS...] --keep /tmp/exams [--write]
"""

import argparse
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

import numpy as np
from context_cases import SMALL_STORES, VARIANTS, Case, cases, small_store

from erstwhile import Settings
from erstwhile.bench.exams import load_all
from erstwhile.context import selection
from erstwhile.context.relevance import WEIGHTS, Relevance
from erstwhile.models import Models

BARS = {"keywords": (0.22, 0.32), "screen": (0, 0), "judge": (0.13, 0.32)}
"""The chance that the best candidate must reach, and any other. Lower bars serve more prompts, less precisely."""
KINDS = {"exam": 1.0, "extra": 1.0, "question": 0.3, "tiny": 1.0}
"""What each kind of case weighs in the fit."""
RIDGE = 5.0

Judged = list[tuple[Case, list[selection.Pool]]]


@cache
def _logit(part: str, passage: str) -> float:
    return float(_models().reranker().score(part, [passage])[0])


@cache
def _models() -> Models:
    return Models(Settings())


def rerank(part: str, passages: list[str]) -> list[float]:
    """The cross-encoder's scores, each worked out once."""
    return [_logit(part, passage) for passage in passages]


def fit(judged: Judged) -> Relevance:
    """Ridge logistic regression on standardised signals, by Newton's method. The bars are set later."""
    pools = [(case, pool) for case, found in judged for pool in found]
    names = [name for name in pools[0][1].table if not name.startswith("_")]
    table = np.vstack([np.column_stack([pool.table[name] for name in names]) for _, pool in pools])
    labels = np.array([hit.ref in case.relevant for case, pool in pools for hit in pool.hits])
    weight = np.array([KINDS[case.kind] / len(case.gist.parts) for case, pool in pools for _ in pool.hits])
    weight *= np.concatenate([pool.table["_related"] for _, pool in pools])
    mean, spread = table.mean(axis=0), table.std(axis=0) + 1e-6
    # Scaled by its own small spread, a rare count would escape the ridge and become a veto.
    spread = np.where((table == table.round()).all(axis=0), np.maximum(spread, 0.5), spread)
    inputs = np.column_stack([(table - mean) / spread, np.ones(len(table))])
    ridge, fitted = np.diag([RIDGE] * len(names) + [0]), np.zeros(len(names) + 1)
    for _ in range(12):
        chance = 1 / (1 + np.exp(-inputs @ fitted))
        curvature = (inputs.T * (weight * chance * (1 - chance))) @ inputs + ridge
        fitted += np.linalg.solve(curvature, inputs.T @ (weight * (labels - chance)) - ridge @ fitted)
    slopes = fitted[:-1] / spread
    return Relevance(
        dict(zip(names, slopes.round(4).tolist(), strict=True)), round(fitted[-1] - slopes @ mean, 4), 0, 0
    )


def measure(outcomes: Sequence[tuple[Case, Sequence[bool]]]) -> dict[str, float]:
    """The three measures, from whether each hit that a prompt was given is relevant."""
    groups = {
        "precision": [right for _, hits in outcomes for right in hits],
        "served": [any(hits) for case, hits in outcomes if case.relevant],
        "silent": [not hits for case, hits in outcomes if not case.relevant],
    }
    return {name: sum(group) / len(group) if group else float("nan") for name, group in groups.items()}


def judged_by(models: dict[str, Relevance], name: str, found: Sequence[Case]) -> Judged:
    """The candidates that one model gets to see."""
    pools = [(case, case.pools["keywords" if name == "keywords" else "models"]) for case in found]
    if name != "judge":
        return pools
    return [(case, selection.shortlisted(models["screen"], some, rerank)) for case, some in pools]


def fit_all(found: Sequence[Case]) -> dict[str, Relevance]:
    """The three models."""
    models: dict[str, Relevance] = {}
    for name, (first, further) in BARS.items():
        models[name] = replace(fit(judged_by(models, name, found)), first=first, further=further)
    return models


def cross_validate(found: Sequence[Case]) -> dict[str, list[tuple[Case, list[bool]]]]:
    """What each prompt is given, in each variant, by models fitted without its store."""
    outcomes: dict[str, list[tuple[Case, list[bool]]]] = {variant: [] for variant in VARIANTS}
    for exam in dict.fromkeys(case.exam for case in found):
        models = fit_all([case for case in found if case.exam != exam])
        for variant, listed in outcomes.items():
            name = "judge" if variant == "models" else "keywords"
            for case, pools in judged_by(models, name, [case for case in found if case.exam == exam]):
                hits = selection.decide(models[name], pools, case.gist)
                listed.append((case, [hit.ref in case.relevant for hit in hits]))
    return outcomes


def report(outcomes: dict[str, list[tuple[Case, list[bool]]]]) -> None:
    """Print the measures for each kind of case, and for each exam's own prompts."""
    groups: dict[str, Callable[[Case], bool]] = {kind: lambda case, kind=kind: case.kind == kind for kind in KINDS}
    for exam in dict.fromkeys(case.exam for case, _ in outcomes["models"] if case.kind == "exam"):
        groups[f"exam {exam}"] = lambda case, exam=exam: (case.kind, case.exam) == ("exam", exam)
    print(f"{'precision, served, silent':<26}{'prompts':>7}" + "".join(f"{variant:>18}" for variant in outcomes))
    for title, belongs in groups.items():
        chosen = [[one for one in listed if belongs(one[0])] for listed in outcomes.values()]
        cells = [" ".join(f"{value:4.2f}" for value in measure(some).values()) for some in chosen]
        print(f"{title:<26}{len(chosen[0]):>7}" + "".join(f"{cell:>18}" for cell in cells))


def main() -> None:
    """Gather the cases, cross-validate, and write the weights if asked to."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exams", nargs="+", type=Path)
    parser.add_argument("--keep", type=Path, required=True, help="a folder for the exams' stores")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = parser.parse_args()
    exams = *load_all(options.exams), *map(small_store, SMALL_STORES)
    found = [case for exam in exams for case in cases(exam, options.keep)]
    report(cross_validate(found))
    if options.write:
        fitted = {name: asdict(model) for name, model in fit_all(found).items()}
        WEIGHTS.write_text(json.dumps(fitted, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
