"""Payment cards: a number with an issuer's prefix, length and check digit, and a security code that is named.

One long number in ten passes the Luhn check by chance, so what stands around it counts too.
"""

import re

from erstwhile.language.secrets.rule import MASK

# The prefixes in use for each length. Those of 17 or 18 digits are rare, and chat ids of that length are not.
_ISSUED = {
    13: "4",
    14: "30[0-59]|3[689]",
    15: "3[47]",
    16: "[456]|2[2-7]|3[05689]|8[12]|9792",
    19: "4|35|6011|6[2-7]",
}
_GAP = r"(?:[ \t\xa0\u2009\u202f\u3000]{1,2}| ?[-\u2010-\u2014] ?|\.)"
_SO_MANY_DIGITS = r"\d[\d \t\xa0\u2009\u202f\u3000.\u2010-\u2014-]{11,}\d"
_AS_PRINTED = rf"\d+|\d{{4}}(?:(?:{_GAP}\d{{4}}){{2,3}}{_GAP}\d{{1,4}}|{_GAP}\d{{6}}{_GAP}\d{{4,5}})"
_CARD = (
    r"(?:cards?|visa|master ?card|amex|american express|maestro|discover|diners|jcb|unionpay|debit|(?<![a-z])(?:cc|pan)"
    r"|karten?|kaart|carte|carta|tarjeta|cartão|карт[аыу]|卡号?|カード)"
)
_OTHER = (
    r"(?:(?<![a-z])(?:order|tracking|parcel|shipment|waybill|invoice|receipt|booking|ticket|case|serial|imei(?:sv)?"
    r"|iccid|isbn|ean|gtin|barcode|sku|iban|phone|tel|mobile|fax|timestamp|ts|seed|hash|commit|transaction|ref"
    r"|reference|snowflake|ids?|key|namespace|name)|(?<=[a-z])(?-i:I[dD]s?))"
)
_LEADS_TO_IT = r"(?:[\W_]{0,4}(?:number|nummer|num|no|nr|code|is|was)){0,3}[^\w\n,;.!?]{0,6}(?:\. ?)?\Z"
_CODE = r"(?<![a-z])(?:c[cv]v2?|cv[cn]2?|cv2|card[ _-]?(?:security|verification)[ _-]?(?:code|value|number))"
_MAYBE_CODE = r"(?<![a-z])(?:security[ _-]?code|csc|cid|(?:code|digits) on the back)"
_ITS_DIGITS = r"(?:[\W_]{1,3}(?:code|number|is|was|it['’]s)){0,3}[^\w\n,;.]{0,6}(?P<digits>\d{3,4})(?!\w|[.,/-]\d)"
_EXPIRY = r"(?:0?[1-9]|1[0-2]) ?[/|] ?(?:20)?\d\d(?!\d|/\d\d\b)"
_ITS_DETAILS = rf"(?i)\W{{1,4}}(?:{_EXPIRY}|exp(?:ir\w+)?\W{{1,3}}(?:date\W{{1,3}})?{_EXPIRY}|{_CODE})"
# In the middle of a tracking number or an IBAN, a group starts nothing.
_EARLIER_GROUP = rf"(?:(?<!/)\d{{4}}|\b[A-Z]{{2}}\d\d){_GAP}\Z"
_REACH = 48
_THREE_DIGITS = re.compile(r"\d\d ?\d")


def masked(text: str, name: str = "") -> str:
    """`text` with its cards masked. `name` is the key that it is kept under."""
    if not _THREE_DIGITS.search(text):  # most texts
        return text
    lead = f"{name[-_REACH:]}: " if name else ""
    whole = lead + re.sub(_SO_MANY_DIGITS, lambda run: _without_numbers(run, lead), text)
    lower = whole.lower()
    if any(cue in lower for cue in ("cv", "security", "verification", "csc", "cid", "the back")):
        about_a_card = MASK in whole or re.search(_CARD, lower)
        named = f"(?:{_CODE}|{_MAYBE_CODE})" if about_a_card else _CODE
        whole = re.sub(
            f"(?i){named}{_ITS_DIGITS}",
            lambda code: code[0].removesuffix(code["digits"]) + MASK if code.end() > len(lead) else code[0],
            whole,
        )
    return whole[len(lead) :]


def _without_numbers(run: re.Match[str], lead: str) -> str:
    """A run of groups of digits may hold a card beside a date, an amount or another card."""
    text, done = run.string, run.start()
    kept: list[str] = []
    groups = [group.span() for group in re.compile(r"\d+").finditer(text, *run.span())]
    for first, (start, stop) in enumerate(groups):
        if start < done or (first and stop - start < 4):
            continue
        before = (MASK + text[done:start] if kept and start - done < _REACH else _before(text, start, lead))[-_REACH:]
        if stop - start < min(_ISSUED) and re.search(_EARLIER_GROUP, before[-9:]):
            continue
        for _, end in reversed(groups[first : first + (5 if first else 19)]):
            if _is_card(text[start:end], before, text[end : end + _REACH]):
                kept += text[done:start], MASK
                done = end
                break
    return "".join([*kept, text[done : run.end()]])


def _before(text: str, start: int, lead: str) -> str:
    return text[start - _REACH : start] if start >= _REACH else lead + text[:start]


def _is_card(number: str, before: str, after: str) -> bool:
    if not 13 <= len(number) <= 60:
        return False
    digits = "".join(str(int(letter)) for letter in number if letter.isdecimal())
    if not 13 <= len(digits) <= 19 or not _passes_luhn(digits) or re.match(r"\.\d", after):
        return False
    issued = re.match(_ISSUED.get(len(digits), "(?!)"), digits)
    if re.search(f"(?i){_CARD}{_LEADS_TO_IT}", before) or re.match(_ITS_DETAILS, after):
        return bool(issued or (len(digits) != 15 and digits[0] in "456")) and not re.search(r"\d\.\Z", before)
    return bool(
        issued
        and not _is_barcode(digits)
        and re.fullmatch(_AS_PRINTED, number)
        and not re.search(r"(?a)(?:(?<!\\)\w|[+/]|\w-|\d\.|\b0,)\Z", before)
        and not re.match(r"(?a)[\w@]|[-.][^\W_]", re.sub(r"\A\.(?=[A-Z][a-z])", " ", after))
        and not re.search(f"(?i){_OTHER}{_LEADS_TO_IT}", before)
        and (number.isdecimal() or not _goes_on(after))
    )


def _goes_on(after: str) -> bool:
    """Whether more groups follow, other than an expiry or a second card."""
    more = re.match(rf"(?:{_GAP}\d{{4}})+", after)
    if not more or re.fullmatch(rf"{_GAP}(?:0[1-9]|1[0-2])[23]\d", more[0]):
        return False
    digits = re.sub(r"\D", "", more[0])[:16]
    return not (len(digits) == 16 and re.match(_ISSUED[16], digits) and _passes_luhn(digits))


def _is_barcode(digits: str) -> bool:
    """Whether these end in the check digit of an EAN-13, which is far more common than a card of that length."""
    return len(digits) == 13 and (sum(map(int, digits[::2])) + 3 * sum(map(int, digits[1::2]))) % 10 == 0


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0
