"""The sentences of a message that its writer typed, as opposed to pasted."""

import re
from collections.abc import Iterator

from erstwhile.language import prompts
from erstwhile.language.excerpts import Span
from erstwhile.language.terms import words

LONGEST_MESSAGE = 20_000
_UNABBREVIATED = r"(?<!\b[DM]r)(?<!\bMrs)(?<!\bMs)(?<!\bSt)(?<!e\.g)(?<!i\.e)"
_SENTENCE = re.compile(rf"(?![-*•] )\S.*?(?:{_UNABBREVIATED}[.!?؟।](?=\s|$)|[。！？]|$)", re.MULTILINE)


def typed_sentences(text: str) -> Iterator[Span]:
    """Where each lies. A program's message has none, nor has a plan for one piece of work."""
    if len(text) > LONGEST_MESSAGE or prompts.is_automated(text) or prompts.is_plan(text):
        return
    own = prompts.own_words(text)
    for one in _SENTENCE.finditer(text):
        if " ".join(one[0].split()) in own and words(one[0]):
            yield one.start(), one.start() + len(one[0].rstrip())
