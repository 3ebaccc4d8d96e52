"""The operator's rules. The people are invented."""

import json

import pytest

from erstwhile import Memory
from erstwhile.context import rule_index
from erstwhile.recall.query import make_query
from erstwhile.recall.scene import open_scene

RULES = ["Never push to main.", "I'm vegetarian.", "We use pnpm in this repo, not npm."]
OTHERS = ["Don't commit it yet.", "Rename the button to Save.", "The spinner never stops.", "Why is the build red?"]


def say(memory, text, day, **more):
    said = {"source": "operator", "kind": "message", "session": f"s{day}", "at": f"2026-03-{day:02}"}
    return memory.remember(text, **said | more)


def texts(memory, **options):
    return [rule.text for rule in memory.rules(**options)]


def test_rules_are_told_from_one_off_orders_and_come_newest_first(memory):
    for day, text in enumerate(RULES + OTHERS, 1):
        say(memory, text, day)
    assert texts(memory) == RULES[::-1]
    assert texts(memory, now="2026-03-01T12:00") == RULES[:1]


def test_only_the_operators_own_words_are_rules(memory):
    say(memory, RULES[0], 1, source="agent")
    say(memory, RULES[0], 2, source="external")
    say(memory, f"Why does the hook print this?\n```\n{RULES[0]}\n```", 3)
    assert memory.rules() == []


def test_a_rule_said_in_passing_comes_with_its_turn(memory):
    turn = say(memory, "Fix the login test. And from now on, run the linter before every commit.", 1)
    (rule,) = memory.rules()
    assert (rule.id, rule.passage) == (turn.id, "And from now on, run the linter before every commit.")


@pytest.mark.parametrize("listed_between", [True, False])
def test_a_rule_that_was_taken_back_is_not_current(memory, listed_between):
    say(memory, "Always indent with tabs.", 1)
    say(memory, RULES[0], 2)
    if listed_between:
        assert len(memory.rules()) == 2
    say(memory, "From now on indent with spaces, not tabs.", 9)
    assert texts(memory) == ["From now on indent with spaces, not tabs.", RULES[0]]
    assert "Always indent with tabs." in texts(memory, now="2026-03-05")


def test_a_rule_that_is_replaced_retired_forgotten_or_repeated(memory):
    push, diet, pnpm = (say(memory, text, day) for day, text in enumerate(RULES, 1))
    again = say(memory, RULES[2], 5)
    assert [rule.id for rule in memory.rules()] == [again.id, diet.id, push.id]
    say(memory, "That was only for the audit.", 6, supersedes=push.id)
    memory.retire(diet.id)
    memory.forget(again.id)
    assert [rule.id for rule in memory.rules()] == [pnpm.id]


def test_a_withdrawal_ends_every_copy_whenever_it_was_stored_until_it_is_retired(memory):
    for day in (1, 2):
        say(memory, RULES[0], day)
    withdrawals = [say(memory, "You can push to main from now on.", day) for day in (9, 20)]
    memory.rules()
    for day in (3, 4):
        say(memory, RULES[0], day)
    assert RULES[0] not in texts(memory) + texts(memory, now="2026-03-15")
    for one in withdrawals:
        memory.retire(one.id)
    assert texts(memory) == RULES[:1]


def test_a_busy_store_still_gives_its_newest_rule(db):
    with Memory(db) as memory, Memory(db) as other:
        say(memory, RULES[0], 1)
        with other.engine.store.writing():
            assert texts(memory) == RULES[:1]


def test_rules_keep_to_their_scope(memory):
    say(memory, RULES[0], 1, scope="api")
    say(memory, RULES[1], 2)
    assert (texts(memory, scope="web"), texts(memory.within("api"))) == ([RULES[1]], [RULES[1], RULES[0]])


def test_a_rule_is_shown_when_the_prompt_touches_it(memory):
    for day, text in enumerate(RULES, 1):
        say(memory, text, day)
    assert [hit.text for hit in memory.context("and push").hits] == [RULES[0]]
    assert memory.context("continue").hits == []


def test_the_rules_that_a_prompt_is_shown_follow_the_store(memory):
    def shown(**options):
        return [hit.id for hit in memory.context("and push", **{"scope": "api"} | options).hits]

    say(memory, RULES[1], 1)
    assert shown() == []
    first = say(memory, RULES[0], 2, scope="api")
    assert (shown(), shown(scope="web"), shown(now="2026-03-01T12:00")) == ([first.id], [], [])
    copies = [say(memory, RULES[0], day, scope="api") for day in range(3, 28)]
    assert shown() == [copies[-1].id]
    for copy in copies:
        memory.retire(copy.id)
    assert shown() == [first.id]
    memory.forget(first.id)
    assert shown() == []


@pytest.mark.parametrize("prompt", ["Install lodash with npm", "Install lodash with yarn"])
def test_a_rule_that_was_turned_round_is_not_brought_up_for_being_liker(memory, prompt):
    say(memory, "Always use npm instead of yarn.", 1)
    newer = say(memory, "Always use yarn instead of npm.", 2)
    engine = memory.engine
    assert texts(memory) == [newer.text]
    with open_scene(engine, make_query(engine, prompt), []) as scene:
        assert [rule.id for rule, _ in rule_index.nearest(scene, prompt)] == [newer.id]


def test_the_command_lists_them_and_without_a_reader_says_why_it_cannot(run, db):
    assert "No rules" in run("rules", "--db", Memory(db).location).stdout
    run("remember", "--source", "operator", RULES[0])
    assert "reader" in run("rules", env={"ERSTWHILE_OFF": "reader"}, status=1).stderr
    assert [rule["text"] for rule in json.loads(run("rules", "--json").stdout)] == RULES[:1]
