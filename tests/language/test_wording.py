"""Reading questions and prompts that hold long runs or quoted tags."""

from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.prompts import own_words
from erstwhile.language.questions import split_parts, version_wanted
from erstwhile.language.secrets import mask


def test_a_question_is_split_across_any_gap():
    assert split_parts(f"Who fixed the kiln{' ' * 9_000}and where is the glaze kept?") == [
        "Who fixed the kiln",
        "where is the glaze kept?",
    ]


def test_a_verb_is_read_with_an_auxiliary_however_far_back_on_its_line():
    filler = "the kiln has " * 500
    assert version_wanted(f"How {filler}changed?") == "sequence"
    assert version_wanted(f"When {filler}been cold?") == "past"
    assert version_wanted(f"How {filler}\nchanged?") is None


def test_lines_under_a_repeated_label_are_not_the_writers_words():
    assert own_words("".join(f"[{n % 50}] fine\n" for n in range(5_000)) + "[ada] Fix the kiln") == "Fix the kiln"


def test_the_mark_of_an_unclosed_private_tag_is_not_searched_on():
    assert own_words(mask("Fix the kiln <private>before Ben notices")) == "Fix the kiln"


def test_a_quoted_harness_tag_is_text():
    said = "It opens with `<system-reminder>`, holds a note and ends with `</system-reminder>`."
    assert strip_injected(f"{said}<system-reminder>Be brief.</system-reminder>") == said
