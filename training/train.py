"""One pass of fine-tuning. Each core runs its own optimiser on weights that all share, so none waits for another."""

import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import network
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from erstwhile.language.excerpts import covered
from erstwhile.models.reader_input import HEADS, Tokeniser, Tokens
from examples import Example

BATCH_TOKENS = 1100
WARM_UP_STEPS = 60
SAVE_STEPS = 150
STATEMENT_WEIGHT = 0.5
PULL = 2.0
"""Weight decay towards the base model. Left free, the reader forgets how to read any style but that of the cases."""
Batch = list[tuple[Tokens, Example]]


def batched(examples: Sequence[Example], tokenise: Tokeniser, chance: random.Random) -> list[Batch]:
    """Batches of similar length, in random order."""
    rows = sorted(((tokenise(one.input), one) for one in examples), key=lambda row: len(row[0].ids) + chance.random())
    batches: list[Batch] = [[]]
    for row in rows:
        if (len(batches[-1]) + 1) * len(row[0].ids) > BATCH_TOKENS:
            batches.append([])
        batches[-1].append(row)
    return chance.sample(batches, len(batches))


def tensors(batch: Batch, heads: Sequence[str]) -> tuple[torch.Tensor, ...]:
    """Ids and types, then the target and weight of every logit."""
    shape = len(batch), max(len(tokens.ids) for tokens, _ in batch)
    ids, types = torch.zeros(2, *shape, dtype=torch.long)
    targets, weights = torch.zeros(2, *shape, len(heads))
    for row, (tokens, example) in enumerate(batch):
        ids[row, : len(tokens.ids)], types[row, : len(tokens.ids)] = torch.tensor([tokens.ids, tokens.type_ids])
        for head, target in example.targets.items():
            targets[row, 0, heads.index(head)], weights[row, 0, heads.index(head)] = target, 1
        for span, positions in tokens.words if example.marks else ():
            targets[row, positions[0], -1] = any(covered(span, mark) > 0 for mark in example.marks or ())
            weights[row, positions[0], -1] = STATEMENT_WEIGHT / min(len(tokens.words), 20)
    return ids, types, targets, weights


class Task(NamedTuple):
    """The heads that are trained, and how the names of the weights that stay as they are begin."""

    heads: Sequence[str] = HEADS
    frozen: tuple[str, ...] = network.FROZEN


def train(
    weights: network.Weights, batches: list[Batch], rate: float, cores: int, base: Path, out: Path, task: Task
) -> None:
    """Update `weights` in place. A checkpoint is written to `out` on the way and at the end."""
    for value in weights.values():
        value.share_memory_()
    context = torch.multiprocessing.get_context("fork")
    taken = context.Value("i", 0)
    workers = [
        context.Process(target=_work, args=(weights, batches, rate, taken, base, out, task)) for _ in range(cores)
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
        if worker.exitcode:
            raise SystemExit("a training process failed")
    network.save(weights, base, out)


def _work(
    weights: network.Weights, batches: list[Batch], rate: float, taken, base: Path, out: Path, task: Task
) -> None:
    learnt = {name: value.requires_grad_() for name, value in weights.items() if not name.startswith(task.frozen)}
    quick = [value for name, value in learnt.items() if "heads" in name or "token_type" in name]
    slow = [value for name, value in learnt.items() if not ("heads" in name or "token_type" in name)]
    optimiser = torch.optim.AdamW([{"params": slow}, {"params": quick}], betas=(0.9, 0.98), fused=True)
    start = network.initial(base)
    pulled = [(value, start[name]) for name, value in learnt.items() if name.startswith("encoder.")]
    began, mean = time.time(), 0.0
    while True:
        with taken.get_lock():
            step, taken.value = taken.value, taken.value + 1
        if step >= len(batches):
            return
        share = min((step + 1) / WARM_UP_STEPS, 1, 1.3 * (1 - step / len(batches)))
        for group, factor in zip(optimiser.param_groups, (1, 5), strict=True):
            group["lr"] = rate * share * factor
        ids, types, targets, wanted = tensors(batches[step], task.heads)
        loss = cross_entropy(network.forward(weights, ids, types), targets, wanted, reduction="sum") / len(ids)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learnt.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        for value, anchor in pulled:
            value.data.lerp_(anchor, PULL * rate * share)
        mean += (loss.item() - mean) / 30
        if step % SAVE_STEPS == SAVE_STEPS - 1:
            network.save(weights, base, out)
            print(f"{step + 1} of {len(batches)} batches, loss {mean:.3f}, {time.time() - began:.0f} s", flush=True)
