"""Damage copies of good inputs at random: their bytes, their words, or the values in their JSON."""

import json
import re

_LONGEST = 20_000
_NUMBERS = [
    *("0", "-1", "00", "13", "24", "29", "31", "32", "60", "99", "366", "0001", "1000", "9000", "9999", "1e999", "0.5"),
    *("2147483648", "9223372036854775808", "-9223372036854775809", "9" * 40, "9" * 400, "9" * 5000, "٣", "²", "½"),
]
_TIMES = [
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"),
    *("1000-01-01", "9000-12-31T23:59:59Z", "2026-02-30", "1969-12-31T23:59:59.999999Z", "2026-03-04T24:00:61+99:99"),
]
_MARKS = [
    *"\0\ud83d\udc80\ufeff\u202e\u2028İſßK\u0301🥖\n\r\t \"'`\\/<>[]{}()#*-_=:;,.@%&|~",
    *("<private>", "</private>", "<system-reminder>", "```\n", "---\n", "[secret]", "password=", "../", "://"),
]
_VALUES = [
    *("null", "true", "false", "NaN", "-Infinity", "1e308", "-1e18", "253402300800", '""', '" "', "[]", "{}"),
    *("[[]]", "[null]", "[{}]", '[1, "a"]', '{"": {}}', '"{}"', '"[1]"', "9" * 4300),
    *(number for number in _NUMBERS if number.isascii()),
    *map(json.dumps, [*_TIMES, *_MARKS[:6], "a" * 20_000]),
]
_HOLE = "the value to swap"


def of_bytes(random, data):
    """Cut, splice, flip or repeat."""
    start = random.randrange(len(data) + 1)
    end = start + random.choice([1, 1, 2, 4, 20, 200])
    piece, other = data[start:end], random.randrange(len(data) + 1)
    middles = [b"", random.randbytes(len(piece)), b"\xff" * len(piece), bytes(len(piece)), data[other:][:80]]
    middles += [bytes(byte ^ 1 << random.randrange(8) for byte in piece), piece * random.choice([2, 100])]
    return data[:start] if random.random() < 0.1 else data[:start] + random.choice(middles) + data[end:]


def of_words(random, text, others):
    """Change a number, or drop, swap, repeat or put in words, some of them from one of `others`."""
    words = re.findall(r"\d+|[^\W\d]+|.", text, re.DOTALL) or [""]
    numbers = [place for place, word in enumerate(words) if word.isdigit()]
    if numbers and random.random() < 0.3:
        words[random.choice(numbers)] = random.choice(_NUMBERS)
        return "".join(words)
    start = random.randrange(len(words))
    end = start + random.choice([0, 1, 1, 2, 4])
    piece, other = "".join(words[start:end]), random.choice(others).split(" ")
    borrowed = " ".join(other[random.randrange(len(other)) :][: random.randint(1, 4)])
    mark = random.choice(_MARKS)
    repeated = (random.choice([piece, mark]) * random.choice([2, 2, 30, _LONGEST]))[:_LONGEST]
    middle = random.choice(["", borrowed, f" {borrowed} ", mark, repeated, random.choice(_NUMBERS + _TIMES)])
    return "".join([*words[:start], middle, *words[end:]])


def of_values(random, text):
    """Drop one value of some JSON, or swap it: for another of them, for a damaged copy, or for an extreme one."""
    whole = [json.loads(text)]
    places = list(_places(whole))
    holder, key = random.choice(places)
    old, (other, other_key), draw = holder[key], random.choice(places), random.random()
    if draw < 0.1 and holder is not whole:
        del holder[key]
        return json.dumps(whole[0])
    if draw < 0.3:
        new = json.dumps(other[other_key])
    elif draw < 0.55:
        new = json.dumps(of_words(random, old, [text]) if isinstance(old, str) else [old, old])
    elif draw < 0.65:  # near Python's limit, a value can be read but not copied or printed
        depth = random.choice([40, 300, 600, 2000, random.randrange(900, 1000)])
        new = random.choice(["[" * depth + "1" + "]" * depth, '{"text":' * depth + "1" + "}" * depth])
    else:
        new = random.choice(_VALUES)
    holder[key] = _HOLE
    return json.dumps(whole[0]).replace(f'"{_HOLE}"', new)


def of_file(random, data):
    """One to four changes of any kind."""
    for _ in range(random.randint(1, 4)):
        lines, draw = data.splitlines(keepends=True) or [b""], random.random()
        place = random.randrange(len(lines))
        if draw < 0.15:
            data = of_bytes(random, data)
            continue
        if draw < 0.25:
            lines.insert(place, random.choice(lines) if draw < 0.2 else lines.pop())
        else:
            line = lines[place].decode(errors="replace")
            try:
                line = of_values(random, line) + "\n"
            except (ValueError, RecursionError):
                line = of_words(random, line, [data.decode(errors="replace")])
            lines[place] = line.encode(errors="replace")
        data = b"".join(lines)
    return data


def _places(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list):
            yield from _places(value)
