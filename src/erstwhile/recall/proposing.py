"""The first stage: search by every path, and rank what is found by its signals. Nothing is read."""

from erstwhile.index import cards
from erstwhile.language.questions import version_wanted, wants_present
from erstwhile.recall import ordering, ranking
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.inquiry import Findings, Inquiry
from erstwhile.recall.scene import Scene
from erstwhile.store import records
from erstwhile.versions.history import Versions


def propose(scene: Scene, inquiry: Inquiry) -> Candidates | None:
    """The candidates for a question, or None if no path found any."""
    if (findings := inquiry.findings) is None:
        return None
    found, scores = findings.proposals, ordering.final_scores(scene, inquiry, findings)
    since = dict(zip(found.pool.row_of, findings.table.since.tolist(), strict=True))
    order = ordering.in_order(scene, inquiry, findings, scores)
    versions = Versions(found.standings, since, found.skips)
    return Candidates(scene, inquiry, findings, order, scores, versions, _wanted(scene, inquiry, findings))


def _wanted(scene: Scene, inquiry: Inquiry, findings: Findings) -> str | None:
    """`as_of`, one of `language.questions.version_wanted`, or None for the present."""
    asked = inquiry.asked
    if scene.query.as_of is not None:
        return "as_of"
    if scene.query.between:
        return "past"
    if wants_present(asked.text):
        return None
    if version := version_wanted(asked.text):
        best = findings.proposals.pool.cards[int(findings.proposals.match.topical.argmax())]
        told = records.by_numbers(scene.engine.store, [best.record])[best.record].text
        version = version_wanted(asked.text, cards.passage(best, told))
    in_present = "present" in asked.cues and not version and not {"past", "as_of"} & asked.cues
    if asked.target is None or asked.target == scene.moment or in_present or version == "sequence":
        return version or ("past" if asked.windows and "past" in asked.cues else None)
    state = inquiry.intent[ranking.STATE_INTENTS].sum() > inquiry.intent[ranking.INTENTS.index("event")]
    return "as_of" if state or version == "previous" else "past"
