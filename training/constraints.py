"""Fit the small network that tells a constraint from the encoder's vector of a sentence, in any language."""

from pathlib import Path

import chats
import numpy as np
import torch
from personal_examples import sentences_of

from erstwhile.models import Models, constraints
from erstwhile.settings import Settings

SENTENCES = Path(__file__).with_name("languages") / "constraints.tsv"
ENGLISH_WEIGHT = 0.3
"""Of a sentence from the chats, against one in another language."""
HIDDEN, PASSES, BATCH, DROPOUT, DECAY = 128, 30, 128, 0.2, 0.5


def labelled() -> list[tuple[str, float, str]]:
    """Each sentence's language, label and text."""
    rows = [line.split("\t") for line in SENTENCES.read_text(encoding="utf-8").splitlines()]
    written = (chat for path in sorted(chats.FOLDER.glob("*.txt")) for chat in chats.read(path)[0])
    said = (one for chat in written if not chat.names(chats.PROMISE) for one in sentences_of(chat))
    english = [("en", float(any(mark.weight == 3 for mark in one.marks)), one.text[slice(*one.span)]) for one in said]
    return [(language, float(label), text) for language, label, text in rows] + english


def fit(vectors: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    inputs, targets, counts = (torch.tensor(one, dtype=torch.float32) for one in (vectors, labels, weights))
    scale = inputs.shape[1] ** 0.5
    first, last = torch.nn.Linear(inputs.shape[1], HIDDEN), torch.nn.Linear(HIDDEN, 1)
    network = torch.nn.Sequential(torch.nn.Dropout(DROPOUT), first, torch.nn.ReLU(), torch.nn.Dropout(DROPOUT), last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY)
    for number in range(PASSES):
        optimiser.param_groups[0]["lr"] = 2e-3 * (1 - number / PASSES)
        for rows in torch.randperm(len(inputs)).split(BATCH):
            logits = network(scale * inputs[rows])[:, 0]
            torch.nn.functional.binary_cross_entropy_with_logits(logits, targets[rows], counts[rows]).backward()
            optimiser.step()
            optimiser.zero_grad()
    arrays = {"hidden": scale * first.weight.T, "bias": first.bias, "out": last.weight[0], "offset": last.bias[0]}
    return {name: value.detach().numpy() for name, value in arrays.items()}


if __name__ == "__main__":
    torch.set_num_threads(1)
    encoder, (languages, labels, texts) = Models(Settings()).encoder(), zip(*labelled(), strict=True)
    vectors = np.array([vector for _, vector in sorted((at, one.centred) for at, one in encoder.stream(texts))])
    fitted = fit(vectors, np.array(labels), np.where(np.array(languages) == "en", ENGLISH_WEIGHT, 1))
    np.savez_compressed(constraints.WEIGHTS, encoder=encoder.fingerprint, **fitted)
