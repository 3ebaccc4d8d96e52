"""Train the personal reader on from the shipped one, and put it into the package. It resumes from its last pass."""

import argparse
import random
import shutil
from pathlib import Path

import chats
import network
import plain_chats
import torch
from export import export
from personal_examples import of_cases, of_facts, of_promises
from safetensors.torch import load_file
from train import Task, batched, train

from erstwhile.children import cores
from erstwhile.models import reading
from erstwhile.models.catalogue import TOKENIZER, WEIGHTS
from erstwhile.models.reader_input import HEADS, PERSONAL_HEADS, Tokeniser
from erstwhile.models.runtime import load_tokenizer
from examples import Example

RATES = (1.3e-4, 1.1e-4, 1.1e-4, 8e-5, 5e-5, 5e-5)
"""The peak learning rate of each pass. From the third on they dwell on the hard examples, except for the last."""
LAST, LAST_EXAMPLES = len(RATES) - 1, 9_000
TASK = Task(PERSONAL_HEADS, ("embeddings.", "encoder.layer.0."))
PLAIN = 200
"""Chats of each kind from templates, in one pass."""
SURE, EASY_SHARE = 0.1, 0.12
"""The error from which an example is always shown again, and the share that is of those with none."""
CALIBRATION_SAMPLES, AT_ONCE = 300, 1_000


def initial(base: Path) -> network.Weights:
    """The shipped reader. A head that it has too starts as it is there."""
    weights = network.restored(reading.FOLDER / reading.GRAPH, base)
    for name in ("heads.weight", "heads.bias"):
        held = dict(zip(HEADS, weights[name], strict=True))
        weights[name] = torch.stack([held.get(head, 0.01 * torch.randn_like(held["fact"])) for head in PERSONAL_HEADS])
    return weights


def drawn(chance: random.Random) -> list[Example]:
    """One draw of examples from every source."""
    written = [chat for path in sorted(chats.FOLDER.glob("*.txt")) for chat in chats.read(path)[0]]
    written += [make(chance) for make in (plain_chats.of_facts, plain_chats.of_promises) for _ in range(PLAIN)]
    examples = list(of_cases(chance))
    for chat in written:
        examples += (of_promises if chat.names(chats.PROMISE) else of_facts)(chat, chance)
    return examples


def worth_showing(examples: list[Example], folder: Path, chance: random.Random) -> list[Example]:
    """Without most of those that a reader already gets surely right. They cost time and teach it next to nothing."""
    reader, kept = reading.Reader(folder, PERSONAL_HEADS), []
    for start in range(0, len(examples), AT_ONCE):
        some = examples[start : start + AT_ONCE]
        for one, output in zip(some, reader.read([one.input for one in some]), strict=True):
            error = max(abs(output.chance(head) - target) for head, target in one.targets.items())
            kept += [one] if chance.random() < EASY_SHARE + error / SURE else []
    return kept


def run_pass(number: int, work: Path) -> Path:
    out, base = work / f"personal-{number}", network.base_folder()
    if not (out / "int8" / reading.FINGERPRINT).exists():
        chance = random.Random(number)
        torch.manual_seed(number)
        torch.set_num_threads(1)
        examples = drawn(chance)
        if number == LAST:
            examples = chance.sample(examples, LAST_EXAMPLES)
        elif number > 1:
            examples = worth_showing(examples, work / f"personal-{number - 1}" / "int8", chance)
        batches = batched(examples, Tokeniser(load_tokenizer(base / TOKENIZER)), chance)
        print(f"{out.name}: {len(examples)} examples in {len(batches)} batches", flush=True)
        # The mean of several passes reads other writers better than any one of them.
        earlier = range(1, LAST) if number == LAST else range(number)[-1:]
        each = [load_file(work / f"personal-{one}" / WEIGHTS) for one in earlier] or [initial(base)]
        weights = {name: torch.stack([one[name] for one in each]).mean(0) for name in each[0]}
        train(weights, batches, RATES[number], cores(), base, out, TASK)
        export(out, out / "int8", [one.input for one in chance.sample(examples, CALIBRATION_SAMPLES)])
    return out


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for checkpoints")
    work = parser.parse_args().work
    passes = [run_pass(number, work) for number in range(len(RATES))]
    shutil.copytree(passes[-1] / "int8", reading.PERSONAL, dirs_exist_ok=True)
