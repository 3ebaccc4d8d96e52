"""The passes of training: what each is shown, and how fast it learns."""

import random
from pathlib import Path

import network
import torch
from exam_examples import of_longmemeval, of_own_exams
from export import export
from safetensors.torch import load_file
from train import batched, train

from erstwhile.children import cores
from erstwhile.models.catalogue import TOKENIZER, WEIGHTS
from erstwhile.models.reader_input import Tokeniser
from erstwhile.models.reading import FINGERPRINT
from erstwhile.models.runtime import load_tokenizer
from examples import CaseExamples, Example, Lookalikes, cut, load, of_sentences, turns_of

RATES = (1.2e-4, 8e-5)
"""The peak learning rate of each pass. Passes over only the hard examples made the reader worse on other styles."""
CALIBRATION_SAMPLES = 300


def drawn(stores: Path, longmemeval: Path, chance: random.Random) -> list[Example]:
    """One draw of examples from every source."""
    cases, sentences = load(held=False)
    examples, others = of_longmemeval(longmemeval, chance)
    lookalikes = Lookalikes([cut(turn, 70) for case in cases for turn in turns_of(case)] + others, chance)
    examples += [one for case in cases for one in CaseExamples(case, lookalikes, chance)]
    return [*examples, *of_own_exams(stores, chance), *of_sentences(sentences * 2)]


def run_pass(number: int, work: Path, longmemeval: Path) -> Path:
    """Train pass `number` from the one before it, unless it is done. Returns the folder of its int8 reader."""
    out, previous = work / f"pass-{number}", work / f"pass-{number - 1}"
    if not (out / "int8" / FINGERPRINT).exists():
        chance, base = random.Random(number), network.base_folder()
        torch.manual_seed(number)
        torch.set_num_threads(1)
        examples = drawn(work / "stores", longmemeval, chance)
        samples = [one.input for one in chance.sample(examples, CALIBRATION_SAMPLES)]
        batches = batched(examples, Tokeniser(load_tokenizer(base / TOKENIZER)), chance)
        print(f"pass {number}: {len(examples)} examples in {len(batches)} batches", flush=True)
        weights = load_file(previous / WEIGHTS) if number else network.initial(base)
        train(weights, batches, RATES[number], cores(), base, out)
        export(out, out / "int8", samples)
    return out / "int8"
