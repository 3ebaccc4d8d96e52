"""`erstwhile bench` as a user runs it, on real stores of invented records."""

import json
import shutil
from html.parser import HTMLParser
from itertools import islice
from pathlib import Path

import pytest
from click.testing import CliRunner
from mock_llm import says_json, serving

from erstwhile import Memory, Settings, features
from erstwhile.bench import metrics, selfcheck, stress
from erstwhile.bench.exams import load
from erstwhile.bench.own import writing
from erstwhile.bench.speed import corpus
from erstwhile.cli import command_line
from erstwhile.errors import InputError
from erstwhile.recall import weights

THINGS = ("kiln", "lathe", "loom", "press", "forge", "boiler", "anvil", "grinder", "router", "planer", "still", "oven")
HOSTILE = "<script>alert(1)</script><img src=x>"


def bench(*arguments, status=0):
    done = CliRunner().invoke(command_line, ["bench", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return json.loads(done.stdout) if "--json" in arguments else done.output


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def rewrite(path, change):
    path.write_text("".join(json.dumps(line | change(line)) + "\n" for line in lines(path)))


def thing_in(text):
    return next(thing for thing in THINGS[::-1] if thing in text)


@pytest.fixture(scope="module")
def keep(tmp_path_factory):
    return tmp_path_factory.mktemp("keep")


@pytest.fixture
def templated(tmp_path):
    bench("generate", tmp_path / "stress", "--size", 90, "--per-family", 3)
    return tmp_path / "stress"


@pytest.fixture
def store(db):
    rows = [
        {
            "text": f"We insured the workshop {thing} for {410 + 7 * n} crowns.",
            "at": f"2025-03-{n + 1:02}",
            "ref": thing,
        }
        for n, thing in enumerate(name for name in THINGS if name != "still")
    ]
    with Memory(db) as memory:
        memory.remember_many([row | {"kind": "message", "source": "operator"} for row in rows])
    return db


@pytest.fixture
def drafted(store, tmp_path):
    bench("draft", tmp_path / "exam", "--db", store)
    ask = "How much cover does our {} have?".format
    rewrite(tmp_path / "exam/worksheet.jsonl", lambda line: {"question": ask(thing_in(line["subject"]))})
    return tmp_path / "exam"


@pytest.fixture
def llm(monkeypatch):
    with serving() as server:
        monkeypatch.setenv("ERSTWHILE_LLM_URL", server.url)
        yield server


def test_a_run_scores_families_beside_baselines_paths_and_the_oracle(templated, keep):
    [scored] = bench(templated, "--keep", keep, "--each-path", "--json")["sets"]
    systems = scored["systems"]
    assert scored["set"] == "stress (templated)"
    assert list(systems) == ["default", "bm25", "vector", *(f"paths={path}" for path in features.PATHS), "oracle"]
    assert systems["default"]["exact"]["hit@1"] == systems["default"]["all"]["provenance"] == 1
    assert systems["bm25"]["all"]["ndcg@10"] != systems["vector"]["all"]["ndcg@10"]
    assert all(
        systems["oracle"]["all"]["recall@10"] >= systems[f"paths={p}"]["all"]["recall@10"] for p in features.PATHS
    )
    assert "say nothing about real histories" in bench("run", templated, "--keep", keep, "--no-baselines")


def test_a_configuration_never_gains_on_itself_and_a_crippled_one_loses(templated, keep):
    def overall(candidate):
        found = bench("compare", templated, "--keep", keep, "--candidate", candidate, "--metric", "ndcg@10", "--json")
        return found["comparisons"][0]["families"]["all"]

    assert [overall("default")[name] for name in ("gain", "wins", "losses", "outcome")] == [0, 0, 0, "unclear"]
    assert overall("paths=timeline off=ranking")["outcome"] == "worse"


def test_ablation_covers_every_feature(store, tmp_path):
    (tmp_path / "questions.jsonl").write_text(
        json.dumps({"id": 1, "question": "pottery furnace", "evidence": ["kiln"]})
    )
    ablations = {each["feature"]: each for each in bench("ablate", tmp_path, "--db", store, "--json")["ablations"]}
    assert tuple(ablations) == features.FEATURES
    assert (ablations["semantic"]["changed"], ablations["promises"]["changed"]) == (1, 0)


def test_the_self_check_passes_and_can_fail(keep, monkeypatch):
    checks = bench("self-check", "--keep", keep, "--json")["checks"]
    assert {"shuffled ranking", "leaked key", "stale first", "always answers", "empty index"} < {
        c["fault"] for c in checks
    }
    monkeypatch.setitem(metrics._AT_DEPTH, "ndcg", lambda attempt, k: 1.0)
    blind = selfcheck.self_check(stress.generate(90, per_family=1), keep)
    passed = {check.metric: check.passed for check in blind if check.fault == "empty index"}
    assert (passed["recall@10"], passed["ndcg@10"]) == (True, False)


def test_a_generated_exam_is_seeded_and_of_the_size_asked_for(templated):
    [exam] = load(templated)
    assert exam.rows == stress.generate(90, per_family=3).rows != stress.generate(90, seed=1).rows
    assert len({question.family for question in exam.questions}) == 11
    assert len(stress.generate(5_003).rows) == 5_003
    assert "not empty" in bench("generate", templated, status=2)


def test_from_a_store_to_a_report_in_three_commands(store, tmp_path, llm):
    llm.answer = lambda shown: says_json({"question": f"How much cover does our {thing_in(shown)} have?"})
    exam, page = tmp_path / "exam", tmp_path / "report.html"
    bench("draft", exam, "--db", store, "--llm")
    assert len(llm.prompts) == 11
    assert not any("insured the" in shown for shown in llm.prompts)
    sealed = bench("seal", exam, "--json")
    [scored] = bench("report", exam, "-o", page, "--json")["sets"]
    assert (sealed["development"] + sealed["held_out"], sealed["unanswerable"]) == (13, 2)
    assert scored["systems"]["default"]["all"]["recall@10"] == 1
    assert page.read_text().count("<svg") == 3
    parts = [lines(exam / name) for name in ("development.jsonl", "held-out.jsonl")]
    assert {line["question"] for line in parts[0]}.isdisjoint(line["question"] for line in parts[1])
    assert not any(line["record"] in str(parts) for line in lines(exam / "sources.jsonl"))
    with Memory(store) as memory:
        assert not memory.trace.queries()


def test_drafting_skips_repeated_moments_and_notes_what_a_fact_could_answer(store, tmp_path):
    with Memory(store) as memory:
        memory.remember("As I said, we insured the workshop kiln for 410 crowns.")
        memory.facts.set("lathe insurance", 417)
    bench("draft", tmp_path / "exam", "--db", store)
    derivable = {line["value"]: line["derivable"] for line in lines(tmp_path / "exam/sources.jsonl")}
    assert ("410" in derivable, derivable["417"], derivable["424"]) == (False, True, False)


def test_sealing_drops_and_flags_poor_questions(drafted):
    poor = {
        "q001": "",
        "q002": "Is it {value}?",
        "q003": "We insured the workshop what?",
        "q004": "What did Ingrid pay?",
    }
    rewrite(
        drafted / "worksheet.jsonl", lambda line: {"question": poor.get(line["id"], line["question"]).format(**line)}
    )
    bench("reword", drafted)
    assert set(lines(drafted / "rewording.jsonl")[0]) == {"id", "question", "reworded"}
    rewrite(drafted / "rewording.jsonl", lambda line: {"reworded": "What did she pay?" * (line["id"] == "q004")})
    sealed = bench("seal", drafted, "--json")
    assert sealed["dropped"] == {"q001": "left blank", "q002": "gives its own answer", "q004": "rewording lost Ingrid"}
    assert sealed["flagged"] == {writing.COPIED: 1}
    assert "already sealed" in bench("seal", drafted, status=2)


@pytest.mark.parametrize(
    ("reworded", "missing"),
    [
        ("On March 3, 2024, which 12 things went to Ingrid?", []),
        ("On 4 March 2024, which 12 things went to Ingrid?", ["on 3 March 2024"]),
        ("On 3 March 2024, which 120 things went to her?", ["Ingrid", "12"]),
    ],
)
def test_names_numbers_and_dates_must_survive_rewording(reworded, missing):
    assert writing.lost("Which 12 items did Ingrid get on 3 March 2024?", reworded) == missing


def test_an_empty_split_a_missing_record_or_a_missing_store_stops_the_run(drafted, store, tmp_path):
    assert "is not sealed" in bench(drafted, status=1)
    assert "held-out split" in bench("seal", drafted, "--held-share", 0, status=1)
    bench("seal", drafted)
    Memory(tmp_path / "other.db").close()
    assert "cites records that are not in" in bench(drafted, "--db", tmp_path / "other.db", status=1)
    assert "there is no store" in bench(drafted, "--db", tmp_path / "typo.db", status=1)
    assert not (tmp_path / "typo.db").exists()


def test_a_registered_rule_gives_the_verdict_and_runs_are_counted(drafted):
    bench("seal", drafted)
    plans = [
        bench("register", drafted, "--candidate", "default", "--rule", rule).strip() for rule in ("better", "gain>=0")
    ]
    assert "FAIL" in bench("verdict", plans[0], status=1)
    assert "run 2 on the held-out part" in bench(drafted, "--held-out", "--no-baselines")
    bench(drafted, "--no-baselines")
    ruling = bench("verdict", plans[1], "--json")
    assert (ruling["passed"], ruling["run"]) == (True, 3)


def test_nothing_that_a_plan_fixed_may_change(drafted, monkeypatch):
    bench("seal", drafted)
    plan = drafted / bench("register", drafted, "--candidate", "off=graph").strip()
    for path, old, new in (plan, '"better"', '"not-worse"'), (drafted / "key.jsonl", "number", "name"):
        original = path.read_text()
        path.write_text(original.replace(old, new))
        assert f"{path.name} has changed" in bench("verdict", plan, status=1)
        path.write_text(original)
    with monkeypatch.context() as patch:
        patch.setenv("ERSTWHILE_OFF", "tokens")
        assert "ERSTWHILE_OFF has changed" in bench("verdict", plan, status=1)
    (drafted / "seal.json").unlink()
    bench("seal", drafted, "--seed", 5)
    assert "development.jsonl has changed" in bench("verdict", plan, status=1)
    assert not (drafted / "held-out-runs.jsonl").exists()


def test_a_report_shows_each_miss_and_keeps_text_as_text(store, tmp_path):
    with Memory(store) as memory:
        memory.remember(f"Unrelated {HOSTILE}", ref="far", speaker=HOSTILE)
    asked = {"id": HOSTILE, "family": HOSTILE, "question": "insured workshop kiln crowns <b>", "evidence": ["far"]}
    (tmp_path / "questions.jsonl").write_text(json.dumps(asked))
    bench("report", tmp_path, "--db", store, "-o", tmp_path / "report.html")
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed((tmp_path / "report.html").read_text())
    assert tags.isdisjoint({"script", "img", "link"})
    with Memory(store) as memory:
        hits = memory.recall(asked["question"], k=200).hits
    rank = next(hit.rank for hit in hits if hit.ref == "far")
    for part in (f"Unrelated {HOSTILE}", f"rank {rank} {hits[rank - 1].at:%Y-%m-%d}", hits[0].text, asked["question"]):
        assert part in "".join(texts)


def test_replay_sees_only_what_existed_and_judging_is_blind(store, tmp_path, llm):
    with Memory(store) as memory:
        for thing in THINGS[:8]:
            memory.recall(f"insurance of the {thing}", k=3)
        memory.remember("Imported later: insurance of the kiln, lathe and loom.", at="2024-01-01")
    same = bench("replay", "--db", store, "--candidate", "default", "--json")
    assert (same["queries"], same["differing"], same["overlap"], same["sides"][0]["items_per_query"]) == (8, 0, 1, 3)
    folder, sheet = tmp_path / "judge", tmp_path / "judge/judging.jsonl"
    bench("replay", "--db", store, "--candidate", "paths=timeline off=ranking", "--judge", folder)
    assert "Imported later" not in sheet.read_text()
    assert "timeline" not in sheet.read_text()
    assert "no answers yet" in bench("tally", folder, status=1)
    shutil.copytree(folder, tmp_path / "biased")
    llm.answer = lambda _: says_json({"answer": "left"})
    assert bench("tally", tmp_path / "biased", "--llm", "--json")["differences"]["preferred"]["candidate"] == 0.5
    rewrite(sheet, lambda line: {"answer": "left" if len(line["left"]) > len(line["right"]) else "right"})
    preferred = bench("tally", folder, "--json")["differences"]["preferred"]
    assert (preferred["losses"], preferred["outcome"]) == (8, "worse")


def test_context_is_replayed_with_used_relevant_and_junk_items(store, tmp_path):
    with Memory(store) as memory:
        shown = memory.context("Renew the insurance for the workshop kiln", session="s").hits[0]
        memory.trace.observed("s", reply=shown.text, ended=True)
    options = "--db", store, "--candidate", "off=memories"
    replayed = bench("replay", *options, "--kind", "context", "--judge", tmp_path / "judge", "--json")
    assert [side["used_kept"] for side in replayed["sides"]] == [1, 0]
    rewrite(tmp_path / "judge/judging.jsonl", lambda line: {"answer": "yes" if shown.text in line["record"] else "no"})
    relevant = bench("tally", tmp_path / "judge", "--json")["differences"]["relevant_per_turn"]
    assert (relevant["baseline"], relevant["candidate"]) == (1, 0)
    assert bench("replay", *options, "--kind", "prompts", "--last", 4, "--json")["queries"] == 4


def test_the_speed_corpus_is_distinct_and_says_when_it_runs_dry():
    sentences = [f"Sentence number {n} is about nothing much." for n in range(50)]
    assert len(set(islice(corpus.texts(sentences), 2_000))) == 2_000
    with pytest.raises(InputError, match="distinct turns"):
        list(corpus.texts(sentences[:1]))


def test_speed_measures_a_store_that_it_built_earlier(templated, tmp_path):
    options = templated, "--size", 60, "--keep", tmp_path / "speed", "--json"
    built = bench("speed", *options, "--build-only")["store"]
    speed = bench("speed", *options, "--questions", 8)
    assert (speed["store"], speed["messages"], speed["warm"]["count"]) == (built, 60, 8)
    with Memory(built) as memory:
        assert len({record.text for record in memory.records()}) == 160


def test_weights_that_do_not_win_on_the_held_out_part_are_not_adopted(drafted, store):
    def scores(**settings):
        with Memory(store, settings=Settings(**settings)) as memory:
            return [hit.score for hit in memory.recall("insurance of the kiln", now="2025-04-01").hits]

    bench("seal", drafted)
    before = scores()
    fitted = bench("fit", drafted, "--json")
    assert (fitted["won"], fitted["adopted"], fitted["run"]) == (False, False, 1)
    assert scores() == before != scores(weights=Path(fitted["weights"]))


def test_weights_that_win_are_adopted_until_they_are_reset(templated, db):
    def scores(**settings):
        with Memory(db, settings=Settings(**settings)) as memory:
            return [hit.score for hit in memory.recall("Which port?", now="2030-01-01").hits]

    with Memory(db) as memory:
        memory.ingest(templated / "messages.jsonl")
        (templated / "messages.jsonl").unlink()
        shipped, arrays = scores(), weights.load(weights.SHIPPED).arrays
        upside_down = {name: -4 * arrays[name] for name in ("order.linear", "order.out")}
        weights.adopt(memory.engine, weights.Weights(arrays | upside_down))
    poor = scores()
    bench("seal", templated, "--db", db)

    tried = bench("fit", templated, "--dry-run", "--json")
    assert (tried["won"], tried["adopted"], scores()) == (True, False, poor)
    assert "the store now uses them" in bench("fit", templated)
    assert poor != scores() == scores(weights=Path(tried["weights"])) != shipped
    bench("fit", "--reset", "--db", db)
    assert scores() == shipped
