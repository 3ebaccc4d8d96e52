"""Fit `models/adapter.npz`: the matrix that turns the default encoder's vector of a question towards its answers.

Each batch of the cases' questions and prompts is set against all the turns of their cases, with a softmax loss.
"""

import numpy as np

from erstwhile.models import Models
from erstwhile.models.registry import ADAPTER
from erstwhile.recall.ranking import softmax
from erstwhile.settings import DEFAULT_ENCODER, Settings
from examples import load

BATCH, EPOCHS, RATE, DECAY, SHARPNESS = 512, 3, 0.002, 0.012, 20
_CHARACTERS = 500


def fit(questions: np.ndarray, turns: np.ndarray, answers: list[list[int]], cases: list[range]) -> np.ndarray:
    """The matrix, held near the identity. `answers` and `cases` give rows of `turns` for each question."""
    change, mean, square = np.zeros((3, turns.shape[1], turns.shape[1]), np.float32)
    chance = np.random.default_rng(0)
    orders = (chance.permutation(len(questions)) for _ in range(EPOCHS))
    batches = [batch for order in orders for batch in np.array_split(order, len(order) // BATCH)]
    for step, batch in enumerate(batches, 1):
        rows = np.unique([row for asked in batch for row in cases[asked]])
        wanted = np.array([np.isin(rows, answers[asked]) / len(answers[asked]) for asked in batch], np.float32)
        moved = questions[batch] + questions[batch] @ change
        lengths = np.linalg.norm(moved, axis=1, keepdims=True)
        moved /= lengths
        slope = SHARPNESS * (softmax(SHARPNESS * moved @ turns[rows].T) - wanted) @ turns[rows]
        slope = (slope - moved * (slope * moved).sum(1, keepdims=True)) / lengths
        gradient = questions[batch].T @ slope / len(batch) + 2 * DECAY * change
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient**2 - square)
        rate = RATE * min(1, 2 * (1 - step / (len(batches) + 1)))
        change -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    return np.eye(len(change)) + change


if __name__ == "__main__":
    encoder, asked, said, answers, cases = Models(Settings()).encoder(DEFAULT_ENCODER), [], [], [], []
    for case in load(held=False)[0]:
        for _, text, listed in (ask for ask in case.asks if ask[0] != "n" and ask[2]):
            asked.append(text)
            answers.append(sorted({len(said) + turn for turn, _ in listed}))
            cases.append(range(len(said), len(said) + len(case.turns)))
        said += [turn.text[:_CHARACTERS] for turn in case.turns]
    # As passages, so that the adapter in place does not act on them.
    vectors = {place: one.centred for place, one in encoder.stream([*asked, *said])}
    stacked = np.array([vectors[place] for place in range(len(vectors))])
    matrix = fit(stacked[: len(asked)], stacked[len(asked) :], answers, cases)
    np.savez_compressed(ADAPTER, **{encoder.fingerprint: matrix.astype(np.float16)})
