"""Forms of a word and typing mistakes, told by their letters."""

import pytest

from erstwhile.language.spelling import ends, is_slip, kinship
from erstwhile.language.terms import TOKEN, terms, word


@pytest.mark.parametrize(
    ("one", "other", "related"),
    [
        ("ключ", "ключами", True),
        ("кошка", "кошке", True),
        ("مفتاح", "والمفتاح", True),
        ("चाबी", "चाबियाँ", True),
        ("anahtar", "anahtarlarimizi", True),
        ("schlussel", "ersatzschlussel", True),
        ("bayar", "pembayaran", True),
        ("дом", "достопримечательность", False),
        ("estacion", "votacion", False),
        ("сон", "сок", False),
    ],
)
def test_forms_of_one_word(one, other, related):
    assert bool(kinship(one, other)) is related
    assert kinship(one, other) == kinship(other, one)


@pytest.mark.parametrize(
    ("typed", "meant", "slip"),
    [
        ("restaraunt", "restaurant", True),
        ("reservaton", "reservation", True),
        ("клчюи", "ключи", True),
        ("asynchronous", "synchronous", False),
        ("hypotension", "hypertension", False),
        ("kilm", "kiln", False),
        ("marta", "maria", False),
        ("priya", "priyanka", False),
        ("car", "cat", False),
    ],
)
def test_typing_mistakes(typed, meant, slip):
    assert is_slip(typed, meant) is slip


@pytest.mark.parametrize("token", ["INC-113", "v2.4.1", "src/app.py", "4412", "the", "钥匙在哪里"])
def test_codes_and_small_words_have_no_ends(token):
    assert ends(word(token)) == ()


@pytest.mark.parametrize(("marked", "plain"), [("مِفْتَاح", "مفتاح"), ("أين", "اين"), ("מַפְתֵּחַ", "מפתח"), ("٤٢", "42")])
def test_optional_marks_and_other_digits_make_no_difference(marked, plain):
    assert len(TOKEN.findall(marked)) == 1
    assert terms(marked) == terms(plain) != []
