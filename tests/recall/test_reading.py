"""What the reader adds to a recall, and what is left without it. All sample text is invented."""

import shutil

import pytest
from histories import NOW, chat, tell

from erstwhile import Memory
from erstwhile.errors import ModelError
from erstwhile.models import Reader, reading
from erstwhile.models.english import is_english
from erstwhile.models.reader_input import Input, Turn


@pytest.fixture
def store(db):
    with Memory(db) as memory:
        yield memory


@pytest.mark.parametrize(
    ("told", "answered", "unanswered"),
    [
        ("We buy our clay from Potterycrafts.", "Where do we buy clay?", "Where do we buy glaze?"),
        ("My brother Tomas is a vegetarian.", "Is Tomas a vegetarian?", "Am I a vegetarian?"),
        ("We use Varnish as the cache.", "What do we use as the cache?", "Which version of Varnish do we run?"),
    ],
)
def test_the_right_subject_without_the_detail_is_not_found(store, told, answered, unanswered):
    tell(store, told)
    assert store.recall(answered).verdict == "found"
    assert store.recall(unanswered).verdict != "found"


def test_an_earlier_asking_is_no_answer(store):
    chat(store, "Did I ever tell you about Quentin?", "No, you have not mentioned Quentin.")
    assert store.recall("Who is Quentin?").verdict != "found"


def test_an_earlier_day_does_not_answer_for_a_later_one(store):
    store.remember("The morning backup completed: 41 GB.", at="2026-05-04T09:00Z")
    verdicts = [
        store.recall("Did the morning backup complete today?", now=f"2026-05-0{n}T15:00Z").verdict for n in (4, 5)
    ]
    assert verdicts[0] == "found" != verdicts[1]


def test_a_date_in_the_question_does_not_hide_the_answer_from_the_reader(store):
    store.remember("The evening delivery arrived: 12 crates.", at="2026-05-04T18:00Z")
    assert store.recall("Did the evening delivery arrive yesterday?", now="2026-05-05T09:00Z").hits[0].answers > 0.9


def test_an_event_that_never_happened_anchors_nothing(store):
    store.remember("We moved the shop to Quay Street today.", at="2026-03-02")
    store.remember("The card reader broke.", at="2026-03-05")
    assert store.recall("What happened the week after we moved the shop?").reading.anchor
    found = store.recall("What happened the week after the flood in Bergen?")
    assert (found.verdict, found.reading.anchor) == ("nothing", None)


def test_between_is_a_filter(memory):
    said = memory.remember("We chose amber for the sign.", at="2026-03-10")
    told = memory.remember("The sign was hung on 12 March.", at="2026-05-01")
    memory.remember("The sign needs cleaning.", at="2026-06-01")
    assert {hit.id for hit in memory.recall("the sign", between=("2026-03-01", "2026-03-31")).hits} == {
        said.id,
        told.id,
    }
    empty = memory.recall("the sign", between=("2026-09-01", "2026-09-30"))
    assert (empty.verdict, empty.hits) == ("nothing", [])


def test_a_long_turn_is_read_around_what_matched(store):
    ramble = "We talked about the weather and the price of things, as we always do on a slow afternoon. " * 40
    (id,) = tell(store, f"{ramble}By the way, the spare key is under the blue flowerpot. {ramble}")
    found = store.recall("Where is the spare key?")
    assert (found.verdict, found.hits[0].id) == ("found", id)
    assert found.hits[0].answers > 0.5


def test_why_reaches_a_cause_that_shares_no_word_with_the_question(store):
    late = (f"The bread for order {n} was late and came out flat." for n in range(12))
    store.remember_many({"text": text, "at": "2026-02-20"} for text in late)
    cause = store.remember("I switched off the cellar's heater to save money.", at="2026-02-01")
    effect = store.remember("The bread came out flat because the starter went cold in the cellar.", at="2026-02-21")
    hits = [hit.id for hit in store.recall("Why did the bread come out flat?", k=5).hits]
    assert hits[0] == effect.id and cause.id in hits


def test_a_reason_given_without_because_leads(store):
    ids = tell(store, "The upload restarted after the token expired.", "The upload list stopped at page 9 yesterday.")
    assert store.recall("Why did the upload restart?").hits[0].id == ids[0]


def test_a_sure_answer_ends_the_reading(store):
    store.remember_many({"text": f"Crate {n} was painted by crew {chr(65 + n % 26)}."} for n in range(30))
    store.remember("Crate 12 weighed 41 kilos.")
    found = [store.recall(f"How much did crate 12 {verb}?", k=40).hits for verb in ("weigh", "cost")]
    answered, unanswered = (sum(hit.answers is not None for hit in hits) for hits in found)
    assert 0 < answered < unanswered


def test_deep_reads_more(store):
    batches = (chr(65 + n % 26) + chr(65 + n // 26) for n in range(200))
    store.remember_many({"text": f"The jars of batch {batch} are on a shelf."} for batch in batches)
    plain, deep = (store.recall("Where are the jars?", k=200, deep=deep).hits for deep in (False, True))
    read = [sum(hit.answers is not None for hit in hits) for hits in (plain, deep)]
    assert 0 < 2 * read[0] <= read[1]


def test_context_reads_each_candidate_once(store, monkeypatch):
    tell(store, "Never glaze the pots on a damp day.")
    store.profile()
    inputs, read = [], Reader.read
    monkeypatch.setattr(Reader, "read", lambda self, some: inputs.extend(some) or read(self, some))
    assert store.context("Glaze the pots this afternoon", now=NOW).hits
    assert len(set(inputs)) == len(inputs) > 0


def test_without_the_reader_recall_works_says_so_and_claims_less(db):
    with Memory(db) as memory:
        ids = tell(memory, "The kiln is fired at 1200 degrees.", "We now fire the kiln at 1240 degrees.")
        assert memory.recall("How hot is the kiln fired?").verdict == "found"
    with Memory(db, off="reader") as memory:
        found = memory.recall("How hot is the kiln fired?")
    assert found.verdict == "weak"
    assert {(hit.id, hit.state, hit.answers) for hit in found.hits[:2]} == {(id, "current", None) for id in ids}
    assert "switched off" in found.notices[0]


def test_a_language_that_the_reader_does_not_know_is_not_labelled(store):
    ids = tell(store, "Моя машина стоит в гараже.", "Моя машина стоит во дворе.")
    store.consolidate()
    hits = store.recall("Где стоит моя машина?").hits[:2]
    assert {(hit.id, hit.state, hit.answers) for hit in hits} == {(id, "current", None) for id in ids}


@pytest.mark.parametrize(
    ("text", "rule", "fact"),
    [
        ("Always run the linter before you commit.", True, False),
        ("I have been allergic to penicillin all my life.", True, True),
        ("My brother lives in Ghent.", False, True),
        ("Can you rename this variable?", False, False),
    ],
)
def test_rules_and_lasting_facts_are_told_from_other_sentences(text, rule, fact):
    (output,) = reading.shipped().read([Input(Turn("user", text))])
    assert (output.chance("rule") > 0.5, output.chance("fact") > 0.5) == (rule, fact)


def test_the_reader_is_small_and_damage_to_it_is_named(tmp_path):
    assert sum(path.stat().st_size for path in reading.FOLDER.iterdir()) < 30e6
    copy = shutil.copytree(reading.FOLDER, tmp_path / "reader")
    assert reading.is_whole(copy)
    (copy / reading.GRAPH).write_bytes(b"junk")
    assert not reading.is_whole(copy)
    with pytest.raises(ModelError, match="Install erstwhile again"):
        Reader(copy)


def test_the_longest_input_fits_the_reader():
    words = "a1/b2/c3/d4/e5 " * 200
    (output,) = reading.shipped().read([Input(Turn(words[:14], words[:140], words), words, Turn(words[:14], words))])
    assert 0 <= output.chance("ends") <= 1


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("grafana hostname", True),
        ("My osteopath is Dr Nwosu.", True),
        ("the nginx config proxies grafana through traefik", True),
        ("Wir ziehen im Sommer nach Leipzig.", False),
        ("Mi abuela vive cerca del puerto", False),
        ("grafana hostname ✅", True),
        ("staging db is postgres 16", True),
        ("staging db hostname", True),
        ("Wo wohne ich?", False),
        ("We met at the café by the station.", True),
        ("Le code du portail est 1947.", False),
        ("Vivo en Madrid", False),
        ("鍵はどこですか", False),
    ],
)
def test_the_reader_knows_its_own_language(text, english):
    assert is_english(text) is english


def test_any_mention_answers_what_is_known_about_a_name(store):
    tell(store, "We looked into OVEN-204 today.")
    assert store.recall("What do we know about OVEN-204?").verdict != "nothing"


def test_a_reading_does_not_depend_on_what_is_read_with_it():
    inputs = [Input(Turn("user", f"The shed key hangs on hook {n}. " * (1 + n % 2)), "Where is it?") for n in range(12)]
    together = [output.logit("answers") for output in reading.shipped().read(inputs)]
    assert together == [reading.shipped().read([one])[0].logit("answers") for one in inputs]
