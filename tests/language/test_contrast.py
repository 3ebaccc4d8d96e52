"""Telling news of another person or thing from news of the one asked about. All sample text is invented."""

import pytest

from erstwhile.language.contrast import names_another


@pytest.mark.parametrize(
    ("known", "question", "another", "update"),
    [
        ("Alice lives in Pune.", "Where does Alice live?", "Bob moved to Oslo.", "She moved to Oslo."),
        ("Alice's desk is 4.", "Which is Alice's desk?", "Bob's new desk is 9.", "Bob gave Alice desk 9."),
        ("I live in Pune.", "Where do I live?", "My sister moved to Oslo.", "My wife and I moved to Oslo."),
        ("Staging runs 14.", "What does staging run?", "We upgraded production to 16.", "We upgraded it to 16."),
        ("The read timeout is 5.", "Read timeout?", "We raised the write timeout to 9.", "Set timeout to 9."),
        ("The fee for lockers is 5.", "Locker fee?", "We cut the fee for towels to 2.", "The new fee is 2."),
    ],
)
def test_news_of_another_is_told_from_news_that_leaves_its_subject_out(known, question, another, update):
    assert names_another(another, known, question)
    assert not names_another(update, known, question)


@pytest.mark.parametrize("text", ["", "the", "?", "the fee for"])
def test_a_scrap_names_nothing(text):
    assert not names_another(text, text, text)
