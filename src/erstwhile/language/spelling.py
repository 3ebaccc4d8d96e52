"""Tell from their letters alone, in any script, whether two words are forms of one or one is the other mistyped."""

from collections import Counter

from erstwhile.language.terms import Word, is_unspaced, key

_SAME_WORD = 0.5
"""The share of their letters that two forms of a word have in common at least."""
_ONE_SLIP, _ANY_SLIP, _TWO_SLIPS = 4, 6, 9
"""The lengths from which a word may have two letters swapped or one left out, any one mistake, and two."""
_LONGEST = 40


def is_spelt(found: Word) -> bool:
    """Whether it is one word of letters. Codes must match exactly, and unspaced scripts are matched in pieces."""
    plain = found.plain
    single = len(found.stems) == 1 and not found.verbatim and not is_unspaced(plain)
    return single and _root(plain) <= len(plain) <= _LONGEST and not any(map(str.isdigit, plain))


def ends(found: Word) -> tuple[int, ...]:
    """Marks for a word's first and last letters. An ending, a prefix or a slip leaves one of the two as it was."""
    root = _root(found.plain)
    return (key("^" + found.plain[:root]), key("$" + found.plain[-root:])) if is_spelt(found) else ()


def is_slip(typed: str, meant: str) -> bool:
    """Whether one word could be the other with typing mistakes. A prefix or another syllable makes another word."""
    from rapidfuzz.distance import OSA

    short, long = sorted((typed, meant), key=len)
    if len(long) < _ONE_SLIP or (apart := OSA.distance(typed, meant, score_cutoff=2)) > 2:
        return False
    if long.endswith(short) and not long.startswith(short[0] * 2):
        return False
    if apart == 2:
        return len(long) >= _TWO_SLIPS and _has_letters_of(long, short)
    return len(long) >= _ANY_SLIP or _has_letters_of(long, short)


def is_plain_slip(typed: str, meant: str) -> bool:
    """Whether a slip only swaps, drops or adds letters. One letter for another often spells another word."""
    return _has_letters_of(typed, meant) or _has_letters_of(meant, typed)


def _has_letters_of(one: str, other: str) -> bool:
    return not Counter(other) - Counter(one)


def kinship(one: str, other: str) -> float:
    """How surely two words are forms of one, from 0 to 1: they differ in their endings, or one holds the other."""
    short, long = sorted((one, other), key=len)
    root = _root(short)
    held = short if len(short) <= root + 1 else short[:-1]  # its last letter may give way to an ending
    if held in long:
        common = len(short) if short in long else len(held)
    elif short[:root] == long[:root]:
        common = next(place for place, (a, b) in enumerate(zip(short, long, strict=False)) if a != b)
    else:
        return 0
    share = 2 * common / (len(short) + len(long))
    return share if share >= _SAME_WORD else 0


def _root(plain: str) -> int:
    """The fewest letters that tell a word. Other scripts have more letters than Latin, or write fewer vowels."""
    return 4 if plain < "\u0370" else 3
