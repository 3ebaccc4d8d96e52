"""Fit the model that notices replacements, and report its precision and recall on exams that it was not fitted on.

    python benchmarks/consolidation_fit.py STORES [--write]

STORES is a folder in which the embedded exams and the NLI model's outputs are kept between runs. Needs lightgbm.
"""

import argparse
import json
import random
import shelve
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from itertools import combinations, pairwise
from pathlib import Path

import lightgbm
import numpy as np
from consolidation_drills import drilled_chains

from erstwhile import Memory, Settings
from erstwhile.knowledge import forest, partners
from erstwhile.knowledge.noticing import QUALIFYING
from erstwhile.knowledge.pairs import NLI_SIGNALS, SIGNALS
from erstwhile.store import records

HERE = Path(__file__).parent
FOLDS = 8
DEPTH = 4
DRILL_WEIGHT = 0.4

THRESHOLDS = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9)
CHOSEN = {"screen": 0.85, "judge": 0.85}


@dataclass
class Sample:
    """A candidate pair. `steps` is how many versions apart the two are, or 0 if neither replaces the other."""

    group: str
    fold: int
    earlier: tuple[str, str]
    texts: tuple[str, str]
    steps: int
    signals: list[float]


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def candidates(path, rows):
    """Every pair that consolidation would consider among `rows`."""
    with Memory(path, settings=Settings(zone=UTC)) as memory:
        memory.remember_many(rows)
        store, by_scope = memory.engine.store, defaultdict(list)
        probes = partners.probe_vectors(memory.engine)
        with store.reading():
            for row in records.after_number(store, 0, len(rows)):
                by_scope[row.scope].append(row)
            for scope, written in by_scope.items():
                yield from partners.Finder(memory.engine, scope, probes).pairs(written)


def sample(pair, group, fold, chains):
    ends = pair.earlier.row.ref, pair.later.row.ref
    steps = [chain.index(ends[1]) - chain.index(ends[0]) for chain in chains if set(ends) <= set(chain)]
    texts = pair.earlier.text, pair.later.text
    return Sample(group, fold, (f"{fold} {pair.earlier.row.scope}", ends[0]), texts, max([0, *steps]), pair.signals)


def exam_rows(folder):
    fields = ("text", "at", "session", "speaker", "source")
    messages = lines(folder / "messages.jsonl")
    return [{**{name: line[name] for name in fields}, "ref": line["id"], "kind": "message"} for line in messages]


def exam_samples(stores):
    """The exams' candidate pairs, and how many outdated versions they hold."""
    samples, outdated = [], 0
    for fold, path in enumerate(sorted(HERE.glob("exams/*/chains.jsonl"))):
        chains = [chain["versions"] for chain in lines(path)]
        outdated += len({version for chain in chains for version in chain[:-1]})
        found = candidates(stores / f"{path.parent.name}.db", exam_rows(path.parent))
        # The chains do not say which outside claims are rightly marked as disputes.
        inside = (pair for pair in found if "external" not in (pair.earlier.row.source, pair.later.row.source))
        samples += [sample(pair, "exams", fold % FOLDS, chains) for pair in inside]
    return samples, outdated


def short_stores(number, line):
    """One chain as several tiny stores: each change alone, each near miss alone, and all of it together."""
    chance = random.Random(line)
    chain, *misses = line.split(" | ")
    versions = chain.split(" > ")
    tellings = [*pairwise(versions), *((versions[0], miss) for miss in misses), (*versions[:1], *misses, *versions[1:])]
    tellings += combinations(misses[:2], 2) if len(versions) == 1 else []
    for telling, texts in enumerate(tellings):
        gap = timedelta(seconds=chance.choice([1, 60, 86_400, 30 * 86_400]))
        voice = {"session": chance.choice([None, "chat"]), "speaker": chance.choice([None, "user"])}
        for place, text in enumerate(texts):
            at = datetime(2025, 1, 8, 12, tzinfo=UTC) + place * gap
            ref = f"v{versions.index(text)}" if text in versions else f"miss {place}"
            yield {"text": text, "at": at, "scope": f"{number}/{telling}", "ref": ref, **voice}


def written_chains():
    text = (HERE / "consolidation_chains.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def short_samples(stores, group, chains):
    """The short chains' candidate pairs, and how many outdated versions they hold."""
    rows = [row for number, line in enumerate(chains) for row in short_stores(number, line)]
    found = candidates(stores / f"{group}-{blake2b(repr(rows).encode(), digest_size=4).hexdigest()}.db", rows)
    # Of two near misses to a chain, one may well replace the other.
    changing = {str(number) for number, line in enumerate(chains) if " > " in line}
    found = [
        pair for pair in found if pair.earlier.row.ref[0] == "v" or pair.earlier.row.scope.split("/")[0] not in changing
    ]
    versions = [[f"v{place}" for place in range(9)]]
    samples = [sample(pair, group, int(pair.later.row.scope.split("/")[0]) % FOLDS, versions) for pair in found]
    return samples, 2 * sum(line.count(" > ") for line in chains)


def nli_outputs(stores, texts):
    """Contradiction and entailment for each pair of texts."""
    with shelve.open(stores / "nli") as cache, Memory(stores / "models.db") as memory:
        missing = sorted({pair for pair in texts if repr(pair) not in cache})
        for pair, judged in zip(missing, memory.engine.models.nli().judge(missing), strict=True):
            cache[repr(pair)] = judged[:2].tolist()
        return np.array([cache[repr(pair)] for pair in texts])


def fit(samples, table, directions, priors=None):
    """Boosted trees. With `priors` they are a small correction to another model's scores."""
    settings = {
        **{"objective": "binary", "learning_rate": 0.06, "max_depth": DEPTH, "num_leaves": 12, "min_data_in_leaf": 12},
        **{"feature_fraction": 0.4, "lambda_l2": 3, "monotone_constraints": list(directions), "max_bin": 63},
        **{"seed": 0, "deterministic": True, "num_threads": 1, "verbose": -1, "use_missing": False},
    }
    if priors is not None:
        settings |= {"num_leaves": 4, "feature_fraction": 1}
    # Two versions apart, a value may have returned.
    weights = [(DRILL_WEIGHT if one.group == "drills" else 1) * (0.5 if one.steps > 1 else 1) for one in samples]
    start = None if priors is None else forest.logit(priors)
    data = lightgbm.Dataset(table, [int(one.steps > 0) for one in samples], weight=weights, init_score=start)
    return lightgbm.train(settings, data, 400 if priors is None else 100)


def held_out(samples, table, directions, priors=None):
    """Each pair's score from a model that saw nothing of its fold."""
    logits = np.zeros(len(table)) if priors is None else forest.logit(priors)
    for fold in range(FOLDS):
        out = np.array([one.fold == fold for one in samples])
        seen = [one for one in samples if one.fold != fold]
        booster = fit(seen, table[~out], directions, None if priors is None else priors[~out])
        logits[out] += booster.predict(table[out], raw_score=True)
    return 1 / (1 + np.exp(-logits))


def report(title, samples, scores, outdated):
    print(f"{title}: threshold, then links, precision and recall for {' and '.join(outdated)}")
    for threshold in THRESHOLDS:
        cells = []
        for group, total in outdated.items():
            linked = [
                one for one, score in zip(samples, scores, strict=True) if score >= threshold and one.group == group
            ]
            right = [one for one in linked if one.steps]
            recall = len({one.earlier for one in right}) / total
            cells.append(f"{len(linked):5} {len(right) / max(len(linked), 1):.2f} {recall:.2f}")
        print(f"  {threshold:.2f}", *cells, sep="   ")


def packed(booster, names, threshold):
    """Trees as `forest.Forest` reads them: complete, in breadth-first order."""
    trees = []
    for tree in booster.dump_model()["tree_info"]:
        level, splits = [tree["tree_structure"]], []
        for _ in range(DEPTH):
            splits += [(node.get("split_feature", 0), round(node.get("threshold", 0), 5)) for node in level]
            level = [node.get(side, node) for node in level for side in ("left_child", "right_child")]
        trees.append([*map(list, zip(*splits, strict=True)), [round(node["leaf_value"], 4) for node in level]])
    return {"signals": list(names), "threshold": threshold, "trees": trees}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("stores", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = parser.parse_args()
    options.stores.mkdir(parents=True, exist_ok=True)
    (exams, in_exams), (short, in_short) = (
        exam_samples(options.stores),
        short_samples(options.stores, "short", written_chains()),
    )
    drills, _ = short_samples(options.stores, "drills", drilled_chains())
    samples, outdated = exams + short + drills, {"exams": in_exams, "short": in_short}
    print(f"{len(samples)} candidate pairs; outdated versions: {outdated}")
    table = np.array([one.signals for one in samples], np.float32)
    screened = held_out(samples, table, SIGNALS.values())
    report("Without NLI", samples, screened, outdated)

    kept = np.flatnonzero(screened >= QUALIFYING)
    judged = [samples[place] for place in kept]
    both = SIGNALS | NLI_SIGNALS
    wider = np.hstack([table[kept], nli_outputs(options.stores, [one.texts for one in judged])])
    scores = held_out(judged, wider, both.values(), screened[kept])
    report(f"With NLI on {len(kept)} pairs", judged, scores, outdated)
    if options.write:
        weights = {
            "screen": packed(fit(samples, table, SIGNALS.values()), SIGNALS, CHOSEN["screen"]),
            "judge": packed(fit(judged, wider, both.values(), screened[kept]), both, CHOSEN["judge"]),
        }
        forest.WEIGHTS.write_text(json.dumps(weights, separators=(",", ":")) + "\n")
    return samples, screened, judged, scores


if __name__ == "__main__":
    main()
