"""Metrics and statistics, against worked examples and an independent library."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile.bench import configs, metrics
from erstwhile.bench.attempts import Attempt, Serving
from erstwhile.bench.comparing import difference, interval, paired
from erstwhile.bench.exams import Prompt, Question
from erstwhile.bench.own.registration import rule
from erstwhile.errors import InputError


def made(ranked, evidence="", stale="", family="any", **rest):
    return Attempt(Question("q", family, "?", None, tuple(evidence), tuple(stale)), tuple(ranked), **rest)


@pytest.mark.filterwarnings("ignore")
def test_the_standard_metrics_agree_with_ranx(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    monkeypatch.setenv("IR_DATASETS_HOME", str(tmp_path))
    ranx = pytest.importorskip("ranx")
    chance, names = random.Random(1), [f"d{n}" for n in range(30)]
    attempts = {
        f"q{n:02}": made(chance.sample(names, chance.randint(1, 20)), chance.sample(names, chance.randint(1, 12)))
        for n in range(60)
    }
    key = ranx.Qrels({q: dict.fromkeys(a.question.evidence, 1) for q, a in attempts.items()})
    run = ranx.Run({q: {name: 100.0 - rank for rank, name in enumerate(a.ranked)} for q, a in attempts.items()})
    for name in ("recall@10", "recall@5", "hit@1", "hit@5", "ndcg@10", "ndcg@3", "mrr@10"):
        theirs = ranx.evaluate(key, run, name.replace("hit", "hit_rate"), return_mean=False)
        assert list(map(metrics.metric(name).score, attempts.values())) == pytest.approx(list(theirs)), name


@pytest.mark.parametrize(("ranked", "error"), [("sa", 1), ("asb", 0), ("xs", 1), ("xy", 0), ("bsa", 0)])
def test_a_stale_error_is_a_stale_version_above_all_evidence(ranked, error):
    assert metrics.stale_error(made(ranked, "ab", "s")) == error


def test_a_summary_of_worked_examples():
    scores = metrics.summary(
        [
            made("ax", "ab", verdict="found", strength=0.95),
            made("sa", "a", "s", "as_of", verdict="nothing", strength=0.15),
            made("xy", "a", "s", "as_of", verdict="found", strength=0.75),
            made("xa", "a", "s", "as_of", verdict="weak", strength=0.55),
            made("x", verdict="found", strength=0.75),
            made("x", verdict="nothing", strength=0.05),
        ]
    )
    expected = {"recall@10": 2.5 / 4, "hit@1": 1 / 4, "support@10": 2 / 4, "stale_error": 1 / 3}
    expected |= {"as_of_accuracy": 1 / 3, "false_finds": 1 / 2, "right_refusals": 1 / 2, "wrong_refusals": 1 / 4}
    expected |= {"found_and_right": 1 / 4, "right_when_found": 1 / 3, "auroc_answerable": 5.5 / 8, "auroc_right": 5 / 9}
    expected["calibration_error"] = (0.05 + 0.85 + 0.75 * 2 + 0.45 + 0.05) / 6
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@given(*[st.lists(st.integers(0, 5), min_size=1)] * 2)
def test_auroc_counts_pairs(positives, negatives):
    points = [(p > n) + (p == n) / 2 for p in positives for n in negatives]
    assert metrics.auroc(positives, negatives) == pytest.approx(sum(points) / len(points))


def test_a_win_over_the_oracle_does_not_cancel_regret():
    best = metrics.oracle([[made("a", "a"), made("x", "b")], [made("x", "a"), made("y", "b")]])
    assert [each.ranked for each in best] == [("a",), ("x",)]
    assert metrics.regret([made("x", "a"), made("b", "b")], best) == 0.5


def test_context_metrics():
    turns = [("ab", "axy"), ("c", ""), ("", ""), ("", "z")]
    scores = metrics.context_summary([Serving(Prompt("p", "", None, tuple(key)), tuple(got)) for key, got in turns])
    assert (scores["precision"], scores["served"], scores["silent"], scores["junk_per_turn"]) == (0.25, 0.5, 0.5, 0.75)


@given(st.lists(st.floats(0, 1), min_size=1))
def test_scores_never_gain_on_themselves(scores):
    found = paired([(score, score) for score in scores])
    assert (found.gain, found.lower, found.upper, found.wins, found.outcome) == (0, 0, 0, 0, "unclear")


def test_the_interval_matches_the_normal_one_on_a_large_sample():
    assert interval([0, 1] * 200) == pytest.approx((0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.004)


def test_noise_is_seldom_called_a_gain():
    chance = random.Random(0)
    trials = [paired([(chance.random() < 0.6, chance.random() < 0.6) for _ in range(60)]) for _ in range(100)]
    assert sum(found.outcome == "better" for found in trials) <= 6
    assert paired([(0, 1)] * 5).outcome == "unclear"


def test_a_gain_is_an_improvement_even_where_less_is_better():
    found = difference([made("sa", "a", "s")] * 8, [made("as", "a", "s")] * 8, metrics.metric("stale_error"))
    assert (found.gain, found.wins, found.outcome) == (1, 8, "better")
    assert rule("better, gain >= 0.5, candidate<0.1")(found)
    assert not rule("better, gain>1")(found)


def test_configurations_are_read_from_words():
    config = configs.parse("bm25 deep off=graph,tokens")
    assert (config.paths, config.deep, config.off) == (("keyword",), True, ("graph", "ranking", "tokens"))


@pytest.mark.parametrize(
    ("read", "text"),
    [(configs.parse, text) for text in ("fast", "off=", "off=magic", "paths=tokens", "weights=/no/such/file")]
    + [(metrics.metric, text) for text in ("recall", "recall@0", "recall@5000")]
    + [(rule, text) for text in ("", "gain", "1>0")],
)
def test_an_unknown_word_is_refused(read, text):
    with pytest.raises(InputError):
        read(text)
