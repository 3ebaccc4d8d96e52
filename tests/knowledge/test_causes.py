"""All sentences here are invented."""

import pytest

from erstwhile import ErstwhileError
from erstwhile.knowledge.causes import causes_of
from erstwhile.knowledge.explanations import sides


def texts(ties):
    return [(tie.record.text, tie.steps) for tie in ties]


def test_what_depended_on_an_event_and_what_had_another_cause(memory):
    def said(text, day, *causes):
        return memory.remember(text, at=f"2025-01-0{day}", caused_by=list(causes)).id

    storm, strike = said("storm", 1), said("strike", 1)
    outage = said("outage", 2, storm)
    said("spoilage", 3, outage, storm)
    delay = said("delay", 4, outage, strike)
    refund = said("refund", 5, delay)
    result = memory.what_if(storm)
    assert texts(result.depended) == [("outage", 1), ("spoilage", 1)]
    assert texts(result.survives) == [("delay", 2), ("refund", 3)]
    assert (result.survives[0].via, result.survives[0].other_causes) == (outage, (strike,))
    assert memory.what_if(storm, now="2025-01-03").survives == []
    assert sorted(texts(causes_of(memory.engine, refund))) == [("delay", 1), ("outage", 2), ("storm", 3), ("strike", 2)]
    with pytest.raises(ErstwhileError, match="no record"):
        memory.what_if("nope")


def test_an_explanation_ties_an_event_to_its_cause_and_nearness_in_time_does_not(memory):
    cause, bystander, event, explanation = (
        memory.remember(text, at=f"2025-01-01T10:0{minute}")
        for minute, text in enumerate(
            [
                "I rotated the certificate on edge-proxy-7.",
                "We changed the lunch order to pizza.",
                "INC-42: customers saw login errors.",
                "INC-42 happened because the certificate on edge-proxy-7 was for the wrong host.",
            ]
        )
    )
    assert memory.consolidate().causes == 2
    assert [tie.record.id for tie in memory.what_if(cause.id).depended] == [explanation.id, event.id]
    assert memory.what_if(bystander.id).depended == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It broke because of rain", ("It broke", "of rain")),
        ("Rain led to a leak", ("a leak", "Rain")),
        ("The cause of the leak was rain", ("the leak", "rain")),
        ("Because of rain, it broke. Call Ada.", ("it broke", "of rain")),
        ("It was not caused by rain", None),
        ("Was it because of rain?", None),
        ("It rained and then it broke", None),
    ],
)
def test_sides_of_an_explanation(text, expected):
    found = sides(text)
    assert (found and tuple(side.strip() for side in found)) == expected
