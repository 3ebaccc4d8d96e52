"""Tell from their letters alone, in any script, whether two words are forms of one or one is the other mistyped."""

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
    """Whether one word could be the other with typing mistakes."""
    from rapidfuzz.distance import OSA

    length = max(len(typed), len(meant))
    if length < _ANY_SLIP and len(typed) == len(meant) and sorted(typed) != sorted(meant):
        return False
    allowed = (length >= _ONE_SLIP) + (min(len(typed), len(meant)) >= _TWO_SLIPS - 1 and length >= _TWO_SLIPS)
    return OSA.distance(typed, meant, score_cutoff=allowed) <= allowed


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
