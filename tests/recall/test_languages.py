"""Recall in and across languages, with mistakes, and by what has no term. All sample text is invented."""

from datetime import timedelta

import pytest
from histories import NOW, START, tell

from erstwhile import Memory

NOTES = {
    "ru": "Запасные ключи лежат в зелёной коробке.",
    "ar": "موعد طبيب الأسنان في عيادة الميناء",
    "hi": "बिजली का बिल हर महीने बैंक से कटता है",
    "zh": "妈妈对花生过敏。",
    "tr": "Pasaportlarımızı mavi çantaya koyduk.",
    "de": "Die Winterreifen liegen beim Nachbarn im Keller.",
    "en": "The restaurant reservation is for eight people.",
}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("languages") / "memory.db") as memory:
        tell(memory, *NOTES.values())
        yield memory


@pytest.fixture
def store(db):
    with Memory(db) as memory:
        yield memory


@pytest.mark.parametrize(
    ("question", "language"),
    [
        ("key", "ru"),
        ("Where are the spare keys?", "ru"),
        ("Where is the dentist appointment?", "ar"),
        ("How is the electricity bill paid?", "hi"),
        ("What is mum allergic to?", "zh"),
        ("¿Dónde están los neumáticos de invierno?", "de"),
        ("На сколько человек забронирован ресторан?", "en"),
        ("予備の鍵はどこにある？", "ru"),
    ],
)
def test_a_question_finds_a_turn_in_another_language(mixed, question, language):
    result = mixed.recall(question)
    assert result.hits[0].text == NOTES[language] and result.verdict != "nothing"


@pytest.mark.parametrize(
    "question", ["पासपोर्ट का नंबर क्या है", "Какого цвета моя машина?", "我的吉他在哪里？", "أين دراجتي؟"]
)
def test_a_foreign_question_with_no_answer_is_not_found(mixed, question):
    assert mixed.recall(question).verdict != "found"


@pytest.mark.parametrize(
    ("typed", "language"),
    [
        ("ключом", "ru"),
        ("коробка", "ru"),
        ("запсаные", "ru"),
        ("ميناء", "ar"),
        ("بالعيادة", "ar"),
        ("महीना", "hi"),
        ("pasaport", "tr"),
        ("Reifen", "de"),
        ("restaraunt reservaton", "en"),
        ("rsetaurant", "en"),
    ],
)
def test_keywords_alone_survive_endings_prefixes_and_mistakes(location, no_models, typed, language):
    with Memory(location, settings=no_models) as memory:
        tell(memory, *NOTES.values())
        assert memory.recall(typed, paths=["keyword"]).hits[0].text == NOTES[language]


def test_a_corrected_question_is_answered_as_the_right_one(mixed):
    result = mixed.recall("How many people is the resturant reservation for?")
    assert (result.verdict, result.hits[0].text) == ("found", NOTES["en"])
    assert "restaurant" in result.reading.terms


def test_real_words_and_codes_are_not_corrected(store):
    tell(store, "We went biking on Sunday.", "INC-4417 was the outage.")
    assert store.recall("Where did we go hiking?").reading.unseen == ("go", "hiking")
    assert store.recall("INC-4471").reading.unknown == ("INC-4471",)


def test_another_scopes_spelling_is_not_used(store):
    store.remember("The zeppelinarium opens in May.", scope="ada")
    store.remember("The shop opens in June.", scope="bea")
    assert store.recall("When does the zepelinarium open?", scope="ada").reading.unseen == ()
    assert store.recall("When does the zepelinarium open?", scope="bea").reading.unseen == ("zepelinarium",)


@pytest.mark.parametrize(
    ("earlier", "later", "question"),
    [
        (
            "Встреча с бухгалтером в понедельник.",
            "Встречу с бухгалтером перенесли на четверг.",
            "Когда встреча с бухгалтером?",
        ),
        ("Ich wohne in Köln.", "Ich bin nach Leipzig gezogen.", "Wo wohne ich?"),
        ("Ich wohne in Köln.", "Ich wohne jetzt in Leipzig.", "Where do I live?"),
        ("Mi alquiler es de 800 euros.", "El alquiler subió a 870 euros.", "¿Cuánto pago de alquiler?"),
        ("我的手机号是 555-0101。", "我换号了，新手机号是 555-0177。", "我的手机号是多少？"),
        ("मेरा दफ़्तर पुणे में है।", "अब मेरा दफ़्तर नासिक में है।", "मेरा दफ़्तर कहाँ है?"),
        (
            "My gym locker code is 4412.",
            "El código nuevo de la taquilla del gimnasio es 9031.",
            "What is my gym locker code?",
        ),
        (
            "El código de la taquilla del gimnasio es 4412.",
            "My gym locker code is now 9031.",
            "What is my gym locker code?",
        ),
    ],
)
def test_of_two_rivals_that_cannot_be_read_the_later_leads_and_neither_is_hidden(store, earlier, later, question):
    old, new = tell(store, earlier, later)
    store.consolidate()
    hits = store.recall(question, now=NOW).hits
    assert [(hit.id, hit.state) for hit in hits[:2]] == [(new, "current"), (old, "current")]
    shown = [hit.id for hit in store.context(question, now=NOW).hits]
    assert shown in ([new], [new, old])


@pytest.mark.parametrize(
    ("asked_about", "other", "question"),
    [
        ("Мой брат живёт в Казани.", "Моя сестра живёт в Москве.", "Where does my brother live?"),
        ("Anna wohnt in Berlin.", "Моя сестра живёт в Москве.", "Wo wohnt Anna?"),
        ("Maria lives in Lisbon.", "Mi hermana Marta vive en Sevilla.", "Where does Maria live?"),
    ],
)
def test_a_later_turn_on_another_subject_is_no_rival(store, asked_about, other, question):
    wanted, _ = tell(store, asked_about, other)
    assert store.recall(question, now=NOW).hits[0].id == wanted


@pytest.mark.parametrize(
    ("told", "question", "word"),
    [
        ("Mum has hypertension.", "Does Mum have hypotension?", None),
        ("The backups are encrypted.", "Are the backups unencrypted?", None),
        ("Elena's flight lands at 6pm.", "When does Yelena's flight land?", "Yelena"),
        ("Dr Johnson sees me on Friday.", "When does Dr Johnsen see me?", "Johnsen"),
        ("Mi hermana Marta vive en Sevilla.", "¿Dónde vive mi hermano Carlos?", "Carlos"),
        ("Мой брат Иван живёт в Казани.", "Где живёт Пётр?", "Пётр"),
    ],
)
def test_a_word_or_name_that_is_only_near_is_not_taken_for_sure(store, told, question, word):
    tell(store, told)
    result = store.recall(question)
    if word:
        assert result.verdict != "found" and word in result.missing
    else:
        assert question.rstrip("?").split()[-1] in result.reading.unseen


def test_exact_hits_do_not_vouch_for_what_else_is_asked(store):
    (id,) = tell(store, "I do not know, who are you to say so?")
    for question in "who are you", "so?", "the", f"What replaced {id} and what is my blood type?":
        assert store.recall(question).verdict != "found", question


def test_a_date_in_another_language_gives_the_window(store):
    store.remember("Купил новый велосипед.", at="2026-03-12T10:00")
    store.remember("Купил новый чайник.", at="2026-04-02T10:00")
    result = store.recall("Что я купил 12 марта?", now="2026-06-01")
    assert result.hits[0].text == "Купил новый велосипед."
    assert (result.reading.window[1] - result.reading.window[0], "марта" in result.reading.terms) == (
        timedelta(1),
        False,
    )


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("The Who", "We saw The Who in Leeds."),
        ("won't", "The van won’t start."),
        ("to be or not to be", "He chose To be or not to\nbe for the audition."),
        ("??", "Write ?? for a default."),
        ("%", "Write it as 5 % of the total."),
        ("👍", "Reply with 👍 when done."),
    ],
)
def test_small_words_and_signs_find_their_record(memory, typed, text):
    wanted, _ = tell(memory, text, "Whoever bathes the whole litter won the toss.")
    result = memory.recall(typed)
    assert (result.verdict, result.hits[0].id) == ("found", wanted)
    assert [hit.rank for hit in result.hits] == list(range(1, len(result.hits) + 1))
    assert len({hit.id for hit in result.hits}) == len(result.hits)


def test_a_printed_id_finds_its_record_where_that_may_be_seen(memory):
    tell(memory)
    id = memory.remember("The kiln is fired on Mondays.", scope="ada", at=START, speaker="Ada").id
    for question in id, f"[{id}]", f"What is {id}?":
        result = memory.recall(question, scope="ada")
        assert (result.verdict, result.hits[0].id) == ("found", id)
    unseen = [{"scope": "bea"}, {"now": START - timedelta(1)}, {"speaker": "Bea"}, {"session": "other"}]
    for options in unseen:
        assert id not in [hit.id for hit in memory.recall(id, **options).hits], options
    memory.retire(id)
    assert id not in [hit.id for hit in memory.recall(id).hits]
