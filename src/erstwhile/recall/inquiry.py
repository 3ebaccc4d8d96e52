"""Take one question, or one part of one, from its text to scored candidates."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from erstwhile.errors import ModelError
from erstwhile.language.questions import find_cues
from erstwhile.language.spelling import is_plain_slip
from erstwhile.language.terms import TOKEN, word
from erstwhile.models.english import is_english
from erstwhile.recall import anchoring, ranking
from erstwhile.recall.parsing import Asked, read
from erstwhile.recall.paths.gathering import Proposals, gather
from erstwhile.recall.probe import Probe, make_probe
from erstwhile.recall.scene import Floats, Scene
from erstwhile.recall.signals import Table, make_table, wording
from erstwhile.recall.weights import Weights
from erstwhile.versions import answers, pairs

_WITNESSES = 4
_LITERAL, _READ = 1.0, 0.7
"""The weights, beside its log relevance, of a witness's share of the words and of the reader's log chance."""
_HAPPENED, _HAPPENED_TO_STRANGER = 0.03, 0.7
"""How surely some record must tell of an anchor event, and of one with a name that no record holds."""
_WANTS_RIVALS = 0.2
"""Looking for more statements like the best matches costs a second scan, which only states and causes repay."""
_UNKNOWN_INTENT = np.full(len(ranking.INTENTS), 1 / len(ranking.INTENTS), np.float32)
_OF_AN_EVENT = np.array([{"other": 0.7, "history": 0.3}.get(name, 0) for name in ranking.INTENTS], np.float32)
"""Looking up an anchor is never asking for the latest value."""


@dataclass(frozen=True)
class Findings:
    """The candidates for a question, with their signals and scores."""

    proposals: Proposals
    table: Table
    scores: ranking.Scores


@dataclass(frozen=True)
class Inquiry:
    """A question as it was read, and what was found for it, if anything."""

    asked: Asked
    probe: Probe
    intent: Floats
    findings: Findings | None
    hyde: Floats | None = None
    """The vector of a made-up answer, if one was searched for too."""
    guesses: tuple[str, ...] = ()
    """Words that were corrected, though they may have been meant: a name, or one with another letter."""

    @property
    def only_when(self) -> bool:
        """Whether it names one definite time and no subject: "What did I do in February?" """
        asked = self.asked
        definite = len(asked.windows) == 1 and asked.windows[0].belief == 1 and not asked.anchor
        return definite and all("event" in find_cues(word.plain) for word in self.probe.words)


def inquire(
    scene: Scene,
    weights: Weights | None,
    text: str,
    *,
    anchored: bool = True,
    hyde: Floats | None = None,
    also: Sequence[int] = (),
) -> Inquiry:
    """Read, gather and score. With no weights, as before the first fit, the score is the rough topical one."""
    asked = read(scene, text, anchored=anchored)
    probe = make_probe(scene, asked.subject)
    guesses = tuple(
        typed
        for typed, meant in probe.corrections.items()
        if (meant[0].isupper() and typed[0].isupper()) or not is_plain_slip(word(typed).plain, word(meant).plain)
    )
    if probe.corrections:
        asked = read(scene, TOKEN.sub(lambda one: probe.corrections.get(one[0], one[0]), text), anchored=anchored)
        probe = make_probe(scene, asked.subject)
    if asked.anchor:
        witnesses = [_witnesses(scene, weights, phrase) for phrase in asked.anchor.phrases]
        anchoring.settle(scene, asked, asked.anchor, witnesses)
    of_question = wording.question(scene, asked, probe)
    fitted_encoder = fitted_for(weights, scene)
    intent = _intent(scene, weights, of_question, probe.vector if fitted_encoder else None)
    if not anchored:
        intent = _OF_AN_EVENT
    rivals = anchored and intent[ranking.STATE_INTENTS].sum() + intent[ranking.INTENTS.index("why")] > _WANTS_RIVALS
    found = gather(scene, asked, probe, rivals=rivals, hyde=hyde, also=also)
    if found is None or not found.eligible.any():
        return Inquiry(asked, probe, intent, None)
    table = make_table(scene, asked, probe, found, of_question)
    if weights:
        scores = ranking.score(weights, table, intent, fitted_encoder=fitted_encoder)
    else:
        rough = 8 * found.match.topical
        scores = ranking.Scores(ranking.sigmoid(rough), rough, np.flatnonzero(found.eligible), table.signals)
    return Inquiry(asked, probe, intent, Findings(found, table, scores), hyde, guesses)


def fitted_for(weights: Weights | None, scene: Scene) -> bool:
    """Whether the weights that act on vectors were fitted with this store's encoder."""
    return bool(weights and scene.encoder and scene.encoder.fingerprint == str(weights["encoder"]))


def _intent(scene: Scene, weights: Weights | None, of_question: dict[str, float], vector: Floats | None) -> Floats:
    """The caller's own `as_of=` or `between=` leaves no doubt."""
    stated = "as_of" if scene.query.as_of is not None else "event" if scene.query.between else None
    if stated:
        return np.array([name == stated for name in ranking.INTENTS], np.float32)
    return (
        ranking.intents(weights, np.array(list(of_question.values()), np.float32), vector)
        if weights
        else _UNKNOWN_INTENT
    )


def _witnesses(scene: Scene, weights: Weights | None, phrase: str) -> list[anchoring.Event]:
    """The records likeliest to tell when an event happened: the answers to asking just that. None if it never did."""
    inquiry = inquire(scene, weights, question := f"When did {phrase}?", anchored=False)
    if (findings := inquiry.findings) is None:
        return []
    # The order favours later statements, and an anchor is named rather than described: relevance and its words decide.
    scores = np.log(findings.scores.relevance.clip(1e-6)) + _LITERAL * findings.proposals.match.coverage
    rows = findings.scores.finalists
    rows = rows[np.argsort(-scores[rows], kind="stable")][:_WITNESSES]
    held, scores = [findings.proposals.pool.cards[row] for row in rows], scores[rows]
    with suppress(ModelError):  # the reading of the hits says why
        pairs.reader_for(scene.engine)
        told = answers.statements(scene.engine, scene.query.view.now, held, set(inquiry.probe.terms))
        read = answers.read(scene.engine, question, told) if is_english(question) else {}
        if len(read) == len(held):
            chances = np.array([answer.chance for answer in read.values()], np.float32)
            if chances.max() < (_HAPPENED_TO_STRANGER if inquiry.probe.unknown else _HAPPENED):
                return []
            scores = scores + _READ * np.log(chances + 1e-3)
    return anchoring.events(scene, list(zip(held, ranking.softmax(scores).tolist(), strict=True)))
