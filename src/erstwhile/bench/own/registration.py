"""Fix an experiment under a hash before it is run, and let its own rule give the verdict."""

import json
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from erstwhile import features
from erstwhile.bench import configs, metrics
from erstwhile.bench.comparing import Comparison, Difference, compare
from erstwhile.bench.exams.files import read_json, reading, write_text
from erstwhile.bench.own import sealing
from erstwhile.errors import FormatError, InputError
from erstwhile.settings import Settings
from erstwhile.types import Progress

RULES = "better, not-worse, or gain, lower, upper or candidate compared with a number, such as 'better, gain>=0.02'"
_CLAUSE = re.compile(r"(gain|lower|upper|candidate)(>=|<=|>|<)(-?\d*\.?\d+)")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


@dataclass(frozen=True)
class Ruling:
    """The outcome of a registered experiment. `run` counts every run on the held-out part, this one included."""

    hash: str
    rule: str
    passed: bool
    run: int
    comparison: Comparison


def rule(text: str) -> Callable[[Difference], bool]:
    """A test that holds when each of the clauses in `text`, with commas between, does."""
    clauses = [_clause("".join(part.split())) for part in text.split(",")]
    return lambda difference: all(clause(difference) for clause in clauses)


def register(folder: Path, baseline: str, candidate: str, metric: str, passes: str) -> Path:
    """Write the plan into a sealed exam's folder, in a file that is named after its hash."""
    rule(passes)
    named = {"baseline": _anchored(baseline), "candidate": _anchored(candidate)}
    plan = {**named, "metric": metrics.metric(metric).name, "rule": passes, **_conditions(folder, *named.values())}
    path = folder / _file_name(plan)
    write_text(path, json.dumps(plan, indent=2) + "\n")
    return path


def run(path: Path, db: str | None, stores: Path, progress: Progress | None = None) -> Ruling:
    """Run a plan on the held-out part, provided that nothing it fixed has changed."""
    plan, folder = read_json(path), path.parent
    if path.name != _file_name(plan):
        raise FormatError(f"{path} has changed since it was registered: it no longer has the hash in its name")
    with reading(path):
        for kind, present in _conditions(folder, plan["baseline"], plan["candidate"]).items():
            if changed := sorted(name for name in present | plan[kind] if present.get(name) != plan[kind].get(name)):
                raise FormatError(f"{changed[0]} has changed since {path.name} was registered")
        tried, passes = (configs.parse(plan["baseline"]), configs.parse(plan["candidate"])), rule(plan["rule"])
        metric = metrics.metric(plan["metric"])
    paper = sealing.sealed_paper(folder, "held-out", db, stores)
    number = sealing.count_run(folder, path.name)
    [comparison] = compare([paper], *tried, metric, progress)
    return Ruling(_hash(plan), plan["rule"], passes(comparison.families["all"]), number, comparison)


def _clause(text: str) -> Callable[[Difference], bool]:
    if text in ("better", "not-worse"):
        return lambda found: found.outcome == "better" if text == "better" else found.outcome != "worse"
    if parts := _CLAUSE.fullmatch(text):
        name, holds, bound = parts[1], _OPERATORS[parts[2]], float(parts[3])
        return lambda found: bool(holds(getattr(found, name), bound))
    raise InputError("rule", f"{text!r} is not one of {RULES}")


def _anchored(text: str) -> str:
    """A configuration that means the same from any working folder."""
    weights = configs.parse(text).weights
    return f"{text.partition('weights=')[0]}weights={weights}" if weights else text


def _conditions(folder: Path, *named: str) -> dict[str, dict[str, Any]]:
    """The files and the environment that the result depends on."""
    settings = Settings()
    weights = [path for path in (settings.weights, *(configs.parse(text).weights for text in named)) if path]
    files = sealing.check_seal(folder) | {str(path): sealing.digest(path) for path in weights}
    environment = {"ERSTWHILE_OFF": sorted(features.switched_off(None)), "ERSTWHILE_ENCODER": settings.encoder}
    return {"files": files, "environment": environment}


def _hash(plan: object) -> str:
    return sha256(json.dumps(plan, sort_keys=True).encode()).hexdigest()


def _file_name(plan: object) -> str:
    return f"plan-{_hash(plan)[:16]}.json"
