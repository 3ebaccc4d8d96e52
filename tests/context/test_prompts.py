"""What is searched on. The prompts are invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile.context.fence import fenced
from erstwhile.language import prompts

ORDER = "Rotate the signing key for the greenhouse controller."
LOG = "\n".join(f"2026-02-01 10:00:{n % 60:02} INFO kiln-sensor reading temp={n}" for n in range(300))


@pytest.mark.parametrize(
    "prompt",
    [
        ORDER,
        f"[nightly] job=keys run=7 exit=0\n{ORDER}\n[nightly] next run tomorrow",
        f"=== task 12 | retries=0 ===\n{ORDER}\n=== end ===",
        f'<job id="4" owner="ops">{ORDER}</job>',
        f"<system-reminder>The kiln is hot.</system-reminder>{ORDER}",
        f"<session-note>Workspace restored.</session-note>\n{ORDER}",
        f"{fenced('- [2026-01-01, agent] «The kiln is hot.»')}\n{ORDER}",
        f"{LOG}\n{ORDER}\n{LOG}",
        f"```\nthe kiln is hot\n```\n{ORDER}",
        f"You are a careful operations agent. Do not reply to this address.\nPriority: low\n{ORDER}",
        f'{ORDER}\nTraceback (most recent call last):\n  File "kiln.py", line 4\n    fire(kiln)\nValueError: hot',
        f"[urgent] {ORDER}",
    ],
)
def test_only_the_request_is_kept(prompt):
    assert prompts.read(prompt).parts == (ORDER,)


@pytest.mark.parametrize("prompt", ["", "  \n", "Thanks!", "ok", "yes, do that", fenced("- «the kiln»")])
def test_nothing_to_search_on(prompt):
    assert prompts.read(prompt).parts == ()


def test_a_thin_request_takes_its_subject_from_the_paste():
    (part,) = prompts.read(f"{LOG}\nwhy is this failing?").parts
    assert part == "why is this failing? kiln-sensor reading"


def test_a_setting_in_a_sentence_is_kept():
    assert prompts.read("Set retries=5 on the uploader").text == "Set retries=5 on the uploader"


def test_a_request_after_a_long_preamble_is_searched_by_itself():
    preamble = " ".join(f"Keep answer number {n} short and polite." for n in range(60))
    assert prompts.read(f"{preamble}\n{ORDER}").parts[0] == ORDER


@pytest.mark.parametrize(
    ("prompt", "leans"),
    [
        ("As we discussed, move the kiln.", True),
        ("Do it the way we did last time", True),
        ("The cache is still disabled on staging, so skip that step", True),
        ("Move the kiln.", False),
    ],
)
def test_leaning_on_the_past(prompt, leans):
    assert prompts.read(prompt).leans is leans


@pytest.mark.parametrize(
    ("text", "automated"),
    [
        ("Daily digest: 4 builds, 2 alerts", True),
        ("# Morning briefing for 3 March\n- sunny", True),
        ("[cron] run the sweep", True),
        ("This is an automated message. Disk is at 80%.", True),
        ("Send me a daily summary of the builds", False),
        ("The digest is too long, cut it", False),
        ("[urgent] the kiln is down", False),
    ],
)
def test_automated_messages(text, automated):
    assert prompts.is_automated(text) is automated


@pytest.mark.parametrize("unit", ["<a ", "<log>", "[x", "a=", "at a(", "a.", "[a]\n", "- ", "we ", "\n", "a-"])
def test_a_huge_hostile_prompt_gives_a_small_gist(unit):
    gist = prompts.read(unit * 200_000)
    assert len(gist.text) <= prompts.MOST_PARTS * (prompts.PART_LENGTH + 1)


@given(st.lists(st.sampled_from([*"<>[]=`\n .?", "```", "ERROR", "kiln", "a=b", "是", "word " * 40])).map("".join))
def test_parts_are_short_and_never_blank(prompt):
    parts = prompts.read(prompt).parts
    assert len(parts) <= prompts.MOST_PARTS
    assert all(part.strip() and len(part) <= prompts.PART_LENGTH for part in parts)
