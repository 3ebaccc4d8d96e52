"""The passes of training: what each is shown, and how fast it learns."""

import random
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

import network
import torch
from exam_examples import of_longmemeval, of_own_exams
from export import export
from safetensors.torch import load_file
from train import Task, batched, train

from erstwhile.children import cores
from erstwhile.models.catalogue import TOKENIZER, WEIGHTS
from erstwhile.models.reader_input import Tokeniser
from erstwhile.models.reading import FINGERPRINT
from erstwhile.models.runtime import load_tokenizer
from examples import CaseExamples, Example, Lookalikes, cut, load, of_sentences, turns_of

RATES = (1.2e-4, 8e-5)
"""The peak learning rate of each pass. Passes over only the hard examples made the reader worse on other styles."""
HISTORY_RATE, REHEARSED = 4e-5, 20_000
"""Of the pass over a real history, and the other examples that go into it so that they are not forgotten."""
CALIBRATION_SAMPLES = 300


def drawn(stores: Path, longmemeval: Path, chance: random.Random) -> list[Example]:
    """One draw of examples from every source."""
    cases, sentences = load(held=False)
    examples, others = of_longmemeval(longmemeval, chance)
    lookalikes = Lookalikes([cut(turn, 70) for case in cases for turn in turns_of(case)] + others, chance)
    examples += [one for case in cases for one in CaseExamples(case, lookalikes, chance)]
    return [*examples, *of_own_exams(stores, chance), *of_sentences(sentences * 2)]


def run_pass(number: int, work: Path, longmemeval: Path) -> Path:
    """Train pass `number` from the one before it, unless it is done. Returns its folder."""
    start = work / f"pass-{number - 1}" if number else None
    return _trained(
        start, work / f"pass-{number}", RATES[number], lambda chance: drawn(work / "stores", longmemeval, chance)
    )


def run_history(start: Path, out: Path, longmemeval: Path, own: Callable[[random.Random], Iterable[Example]]) -> Path:
    """Train on from `start` with the examples of one real history, unless that is done."""

    def examples(chance: random.Random) -> list[Example]:
        return [*own(chance), *chance.sample(drawn(out.parent / "stores", longmemeval, chance), REHEARSED)]

    return _trained(start, out, HISTORY_RATE, examples)


def averaged(folders: Sequence[Path], out: Path) -> Path:
    """The mean of readers that were trained on from one start, which keeps what each has learnt."""
    each = [load_file(folder / WEIGHTS) for folder in folders]
    network.save({name: torch.stack([one[name] for one in each]).mean(0) for name in each[0]}, folders[0], out)
    cases, chance = load(held=False)[0], random.Random(0)
    others = Lookalikes([cut(turn, 70) for case in cases for turn in turns_of(case)], chance)
    chosen = chance.sample(cases, CALIBRATION_SAMPLES)
    export(out, out / "int8", [one.input for case in chosen for one in islice(CaseExamples(case, others, chance), 1)])
    return out


def _trained(start: Path | None, out: Path, rate: float, draw: Callable[[random.Random], list[Example]]) -> Path:
    if not (out / "int8" / FINGERPRINT).exists():
        chance, base = random.Random(out.name), network.base_folder()
        torch.manual_seed(chance.getrandbits(32))
        torch.set_num_threads(1)
        examples = draw(chance)
        samples = [one.input for one in chance.sample(examples, CALIBRATION_SAMPLES)]
        batches = batched(examples, Tokeniser(load_tokenizer(base / TOKENIZER)), chance)
        print(f"{out.name}: {len(examples)} examples in {len(batches)} batches", flush=True)
        train(load_file(start / WEIGHTS) if start else network.initial(base), batches, rate, cores(), base, out, Task())
        export(out, out / "int8", samples)
    return out
