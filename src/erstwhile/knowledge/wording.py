"""English wording that shows what sort of statement a sentence makes. Its cues feed a fitted model."""

import re
from functools import lru_cache

from erstwhile.language.lexicon import RELATIONS

_CUES = {
    "change": """changed switched moved shifted replaced swapped upgraded downgraded migrated raised lowered increased
        decreased reduced bumped doubled halved extended shortened renamed reassigned promoted relocated traded
        rescheduled postponed updated transferred tightened loosened inherits inherited became moves switches becomes
        replaces raising lowering switching scaled cut change switch raise lower increase reduce bump rename, took
        over, takes over, taken over, taking over, handed over, went up, gone up, goes up, went down, down to, up to,
        dropped to, pushed to, set the, put the, make it, turned up, turned down, brought forward""",
    "onwards": """now nowadays instead henceforth onwards onward effective officially anymore, from now, from today,
        from here, going forward, as of, these days, ever since, since then, no longer, no more, any more, for good,
        starting today, from monday, from tomorrow, this morning""",
    "start": "new started starting joined signed bought adopted hired enrolled accepted appointed took, picked up",
    "stop": """stopped quit left ended cancelled canceled sold resigned dropped removed disabled ditched scrapped
        retired divorced fired, broke up, split up, gave up, given up, laid off, turned off, is over""",
    "revert": "reverted revert restored resumed reinstated returns again, rolled back, back to, back on, back at",
    "correct": "correction actually mistake meant revised, turns out, scratch that, i misspoke",
    "hedge": """might maybe perhaps possibly if could would should considering consider thinking wondering wondered
        hoping hope wish idea someday tempted toying proposal proposed proposes suggest suggests suggested recommend
        recommends want wants wanted reckons offered applied applying interview interviewing dream dreamt imagine
        suppose eyeing almost nearly whether rumour rumor, one day, can we, id like, id love, looking at, looking
        for""",
    "plan": """will ill gonna planning soon eventually, plan to, plans to, plan is, let me, going to, next year, next
        month, need to""",
    "trip": """trip visit visited visiting vacation holiday staying borrowed borrowing rental rented hotel conference
        tried trying tested testing trial experiment once flew weekend, for a, just for, this week, one off""",
    "denial": "not never nothing nobody dont doesnt didnt isnt wasnt wont havent hasnt, decided against",
    "same": "still remains remain stays unchanged keep keeping kept reminder confirmed noted, as before, got it",
    "besides": """also too another second separate separately additionally extra both own independently unrelated
        added, as well""",
    "bygone": "formerly originally previously childhood, used to, back in, years ago, grew up, a kid, back then",
    "state": """is are am im has have uses use runs run lives live works work costs cost takes take owns own drive
        drives goes go gets get starts closes opens expires needs must prefer prefers leads manages handles""",
    "event": """was were had did failed passed finished completed succeeded went ran ate saw met spent paid made
        found fixed merged deployed shipped sent received watched read played wrote""",
    "me": "i im ive id ill my me mine",
    "us": "we our weve us",
    "you": "you your youre youve",
    "social": """thanks thank hi hey hello wow congrats congratulations glad awesome amazing great cool nice lol haha
        yeah sounds love feel feeling""",
}
CUES = (*_CUES, "question")
BIT = {name: 1 << place for place, name in enumerate(CUES)}
NEWS = BIT["change"] | BIT["onwards"] | BIT["start"] | BIT["stop"] | BIT["revert"] | BIT["correct"]
"""Any cue that something is different from before."""

CUE_BITS: dict[str, int] = {}
"""By word or two-word phrase, in lower case without apostrophes."""
for _name, _listing in _CUES.items():
    _words, *_phrases = _listing.split(",")
    for _entry in (*_words.split(), *(" ".join(phrase.split()) for phrase in _phrases)):
        CUE_BITS[_entry] = CUE_BITS.get(_entry, 0) | BIT[_name]


def _set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


OTHERS = RELATIONS | _set("he she they his her their hes shes theyre")
DISPLACING = _set("from replaced replaces replacing left quit sold dropped ditched traded renamed instead longer not")
"""What may come just before the value that a change does away with."""
ENVIRONMENTS = {
    name: names.split()[0]
    for names in (
        *("production prod", "staging", "development dev", "local locally", "test tests testing", "ci", "sandbox"),
        *("preview", "canary", "demo", "qa", "ios", "android", "windows", "linux", "frontend", "backend"),
    )
    for name in names.split()
}
COPULAS = _set("is are am was were to at from uses use runs has have costs takes starts expires lives works in on")
"""What ends the part of a sentence that names its subject."""
WEEKDAYS = _set("monday tuesday wednesday thursday friday saturday sunday")
MONTHS = _set("january february march april june july august september october november december")
_SPELT = "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty sixty ninety"
NUMBERS = dict(zip(_SPELT.split(), map(str, (*range(2, 13), 15, 20, 30, 40, 50, 60, 90)), strict=True))
UNITS = {
    unit: kind
    for kind, units in {
        "duration": "ms s sec secs second seconds min mins minute minutes h hour hours day days week weeks months",
        "money": "$ € £ ₹ dollars euros pounds quid bucks rupees cents usd eur gbp",
        "percent": "% percent",
        "size": "kb mb gb tb mib gib",
        "clock": "am pm oclock",
        "measure": "kg kilos lbs mg km miles cm mm ml degrees",
    }.items()
    for unit in units.split()
}

_ATTRIBUTES = {
    "home": (
        "I live in an apartment in this city. I moved house to a new town.",
        r"(?:live|lives|living|based|reside|settled) (?:\w+ )?(?:in|at|on)"
        r"|(?:moved|relocated) (?:back |house |out |over |here |up |down )?(?:to|into|from)"
        r"|(?:my|our|new) (?:home|address|apartment|flat|house) (?:is|in)",
    ),
    "job": (
        "I work at a company. I started a new job with a new employer.",
        r"(?:work|works|working|employed|job|position|role) (?:at|for|as|with)|(?:new|my|a) (?:job|employer)"
        r"|(?:i|ive) (?:just )?joined(?! an? )|hired (?:me|by|at|as)|promoted to|laid off|first (?:day|week) at",
    ),
    "vehicle": (
        "I drive this car. I bought a new car.",
        r"(?:i|we|now) drive an?|drives an?|driving an?|(?:my|new|our|the) (?:car|truck|van)|traded in",
    ),
    "phone": ("My phone is this smartphone model.", r"(?:my|new) (?:tele)?phone|iphone|pixel|galaxy"),
    "computer": ("My laptop is this computer model.", r"(?:my|new) (?:laptop|computer)|macbook|thinkpad"),
    "partner": (
        "I am dating my partner. We broke up.",
        r"dating|broke up|split up|single|divorced|married|engaged|(?:my|new) (?:girlfriend|boyfriend) is",
    ),
    "diet": ("I am vegetarian and do not eat meat.", r"vegan|vegetarian|pescatarian|keto|eat(?:ing)? (?:meat|fish)"),
    "rent": ("My rent costs this much a month.", r"rent|mortgage"),
    "pay": ("My salary is this much a year.", r"salary|(?:i|now) (?:earn|make) \d\S*|(?:a|pay) raise"),
    "medicine": ("I take this medication that my doctor prescribed.", r"\d* ?mg|medication|prescribed|pills?"),
    "study": ("I study this subject at university.", r"studying|major|majoring|i study|enrolled"),
    "name": ("My name is this. Call me that.", r"my name|call me|i go by"),
}
ATTRIBUTES = tuple(_ATTRIBUTES)
"""Things of which a person has one at a time, and whose changes are told in other words than their states."""
PROBES = tuple(probe for probe, _ in _ATTRIBUTES.values())
"""A sentence for each attribute, whose vector lies near what is said about it."""


@lru_cache(maxsize=1)
def _frames() -> re.Pattern[str]:
    return re.compile(r"\b(?:" + "|".join(f"({pattern})" for _, pattern in _ATTRIBUTES.values()) + r")\b")


def attributes_in(sentence: str) -> int:
    """A bit for each attribute that a sentence, in bare lower-case words, speaks of."""
    return sum({1 << (found.lastindex or 1) - 1 for found in _frames().finditer(sentence)})
