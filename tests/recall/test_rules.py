"""The rules that hold whatever the weights say. All sample text is invented."""

from datetime import datetime, timedelta

import pytest


def texts(memory, question, **options):
    return [hit.text for hit in memory.recall(question, **options).hits]


@pytest.mark.parametrize(
    ("pattern", "question"),
    [
        ("The initial retry delay is {} seconds.", "What is the initial retry delay?"),
        ("The project timeline is {} weeks.", "What is the project timeline?"),
        ("The port is {}.", "What is the port now, after it was changed?"),
        ("The rent is {} crowns.", "What is the current rent, not the previous one?"),
    ],
)
def test_a_question_about_today_gets_the_replacement_whatever_words_it_uses(memory, pattern, question):
    old = memory.remember(pattern.format(5), at="2026-01-01")
    memory.remember(pattern.format(9), at="2026-02-01", supersedes=old.id)
    assert texts(memory, question)[0] == pattern.format(9)


@pytest.mark.parametrize("history", [True, False])
def test_the_end_of_a_long_chain_leads_though_it_shares_no_word(memory, history):
    start = datetime(2026, 1, 1)
    memory.remember_many(
        {"text": f"Make it {n}." if n else "The pool size is 0.", "at": start + timedelta(hours=n), "ref": f"v{n}"}
        | ({"supersedes": f"v{n - 1}"} if n else {})
        for n in range(150)
    )
    result = memory.recall("What is the pool size?", history=history)
    assert result.hits[0].text == "Make it 149."
    assert result.verdict != "nothing"
    assert history or len(result.hits) == 1


def test_a_lapsed_belief_is_not_found(memory):
    memory.remember("The build is red.", kind="belief", ttl="1h", at="2026-01-01T10:00")
    assert memory.recall("Is the build red?", now="2026-01-01T10:30").verdict == "found"
    assert memory.recall("Is the build red?", now="2026-01-01T12:00").verdict != "found"


def test_a_later_statement_about_another_thing_does_not_lead(memory):
    for text in ("The staging server runs on port 8080.", "The production server runs on port 443."):
        memory.remember(text)
    assert "8080" in texts(memory, "What port does staging use?")[0]


def test_my_new_job_does_not_replace_my_sisters(memory):
    sister = memory.remember("My sister Anna works at a hospital in Leeds.", at="2025-12-01")
    memory.remember("I work at Acme.", at="2026-01-05")
    memory.remember("I started a new job at Globex today.", at="2026-03-05")
    assert {hit.id: hit.state for hit in memory.recall("Where do I work?").hits}[sister.id] == "current"


def test_the_value_before_another_is_found_within_one_day(memory):
    last = None
    for hour, size in enumerate((10, 20, 30), 9):
        last = memory.remember(f"The pool size is {size}.", at=datetime(2026, 1, 5, hour), supersedes=last).id
    assert texts(memory, "What was the pool size before it was 30?")[0] == "The pool size is 20."


def test_a_time_alone_gets_what_falls_in_it_or_nothing(memory):
    memory.remember("I sold my sofa.", at="2026-02-10")
    memory.remember("I moved to Lisbon today.", at="2026-03-02")
    assert texts(memory, "What did I do in February?", now="2026-05-20")[0] == "I sold my sofa."
    empty = memory.recall("What happened on 14 August 2025?")
    assert (empty.verdict, empty.missing) == ("nothing", "nothing from that time")


def test_a_whole_word_in_unspaced_script_beats_a_shared_character(memory):
    for text in ("明日は東京で会議があります", "我喜欢吃北京烤鸭", "내일 서울에서 회의가 있습니다"):
        memory.remember(text)
    assert "東京" in texts(memory, "東京")[0]
    assert memory.recall("会議はどこですか").verdict != "nothing"


@pytest.mark.parametrize(
    ("news", "port"), [("The mail service now uses port 7003.", "7001"), ("We moved the service to port 7003.", "7003")]
)
def test_news_gives_way_only_where_it_names_another_thing(memory, news, port):
    memory.remember("The billing service uses port 7001.", at="2026-01-01")
    memory.remember(news, at="2026-02-01")
    assert port in texts(memory, "Which port does the billing service use?")[0]


def test_dated_news_corrects_what_was_said_a_moment_before(memory):
    for text in ("I live in Pune.", "I moved to Oslo last week."):
        memory.remember(text)
    assert "Oslo" in texts(memory, "Where do I live?")[0]
