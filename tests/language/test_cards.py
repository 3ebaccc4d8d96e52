"""Card numbers as people type them, and long numbers that are something else. The cards are test numbers."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile.language.secrets import MASK, mask, mask_value

VISA, SPACED = "4111111111111111", "4111 1111 1111 1111"
EAN = "4006381333023"  # passes both checks
CARDS = [
    *(VISA, SPACED, "4111-1111-1111-1111", "4111 - 1111 - 1111 - 1111", "4111\xa01111\xa01111\xa01111"),
    *("4222222222222", "5555 5555 5555 4444", "2223003122003222", "378282246310005", "3782 822463 10005"),
    *("3782 8224 6310 005", "3056 930902 5904", "6011111111111117", "3566002020360505", "6205 5000 0000 0000 004"),
]
SETTINGS = [
    *("{}", "Use {}.", "It's {}, thanks", "({})", "{} 12/27", "12/27 {}", "12/2027 {}", "{} 1227", "7,{},Ada"),
    *("charge 20 {} today", "card#{}", "{}|12|2027", '{{"note": "pay\\n{}"}}', "卡号是{}。", "order: {} exp 12/27"),
    *("Pay for the order with {}", "Order 5521, card no. {}", "{}.Thanks"),
]


@pytest.mark.parametrize("card", CARDS)
def test_a_card_is_masked_wherever_it_stands(card):
    assert [mask(one.format(card)) for one in SETTINGS] == [one.format(MASK) for one in SETTINGS]


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"{SPACED} 5555 5555 5555 4444", "# #"),
        (f"{SPACED} exp 12/27 CVV 123", "# exp 12/27 CVV #"),
        (f"{SPACED}, security code is 1234.", "#, security code is #."),
        ("my cvc is 737", "my cvc is #"),
        ("my card is 41 11 11 11 11 11 11 11", "my card is #"),
    ],
)
def test_what_comes_with_a_card(text, masked):
    assert mask(text) == masked.replace("#", MASK)


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112 has the wrong check digit, and 1234 5678 9012 3452 no issuer",
        f"Order number {VISA}, order #{SPACED}, tracking no. {VISA}, ORD-{VISA}, userId={VISA}",
        f"9400 {SPACED} 90 and {SPACED} 5678 90 and ES91 {SPACED}",
        "at 1767225600004, 1767225600000008 and 1767225600000000001 on 20260506120003",
        "snowflakes 411111111111111118 and 1111111111111111113",
        "490154203237518 and 35-209900-176148-1 are phones, reached on +4222222222222",
        f"0.{VISA} and 0,{VISA} and {VISA}.25 and {VISA}abcdef and a{VISA} and /posts/{VISA}",
        "41111111-1111-1111-8000-0a1b2c3d4e5f and 41 11 11 11 11 11 11 11",
        f"The pens are {EAN}",
        "The security code is 4410. CVE-2026-1234 is in cv2 4.10, and the CVV is 3 digits.",
    ],
)
def test_other_numbers_stay(text):
    assert mask(text) == text


def test_in_data_the_key_says_what_a_number_is():
    kept = {"order_id": VISA, "chatIds": [int(VISA)], "total": 123, "security_code": "4410"}
    assert mask_value(kept) == kept
    cards = {"card": int(VISA), "number": SPACED, "note": VISA, "cvv": 123}
    assert mask_value(cards) == dict.fromkeys(cards, MASK)


def test_a_name_of_digits_is_an_id(memory):
    record = memory.remember("Hello", scope=f"users/{VISA}", session=VISA, ref=VISA)
    assert (record.scope, record.session, record.ref) == (f"users/{VISA}", VISA, VISA)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*CARDS[:3], " ", "-", ".", "12/27", "123", "cvv ", "card ", "order "])).map("".join))
def test_masking_twice_changes_nothing(text):
    assert mask(mask(text)) == mask(text)
