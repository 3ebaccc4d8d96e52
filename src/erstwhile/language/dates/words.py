"""The English vocabulary of dates."""


def words(text: str) -> frozenset[str]:
    """The words of a space-separated list."""
    return frozenset(text.split())


def _numbered(text: str, first: int) -> dict[str, int]:
    return {name: number for number, names in enumerate(text.split(), first) for name in names.split("|")}


MONTHS = _numbered(
    "january|jan february|feb march|mar april|apr may june|jun july|jul august|aug september|sep|sept october|oct "
    "november|nov december|dec",
    1,
)
WEEKDAYS = _numbered(
    "monday|mon tuesday|tue|tues wednesday|wed|weds thursday|thu|thur|thurs friday|fri saturday|sat sunday|sun", 0
)
# The first month of each season, north of the equator.
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
NUMBERS = _numbered(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty",
    1,
) | {"thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    1,
) | {"thirtieth": 30}
DIGIT_ORDINALS = {
    f"{day:0{width}}{end}": day for day in range(1, 32) for end in ("st", "nd", "rd", "th") for width in (1, 2)
}
UNITS = {
    name + plural: name
    for name in ("day", "week", "weekend", "fortnight", "month", "quarter", "year", "decade")
    for plural in ("", "s")
} | {"night": "day", "nights": "day", "wk": "week", "wks": "week", "yr": "year", "yrs": "year"}
CLOCK_UNITS = {
    name + plural: seconds
    for name, seconds in (("second", 1), ("sec", 1), ("minute", 60), ("min", 60), ("hour", 3600), ("hr", 3600))
    for plural in ("", "s")
}
DAY_PARTS = words("morning afternoon evening night lunchtime")
STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "current": 0, "coming": 1, "upcoming": 1, "next": 1}
SIDES = {"before": -1, "after": 1, "following": 1}
DASHES = words("- – —")
RANGE_LINKS = DASHES | words("to through thru until till til")
ROLES = {
    word: role
    for role, names in {
        "on": "on in at during over for throughout around",
        "from": "from starting since effective beginning commencing",
        "until": "until till til through thru by",
        "before": "before",
        "after": "after",
    }.items()
    for word in names.split()
}
# Words that may follow a complete date. Any other word is likely a noun that the number counts or ranks.
FUNCTION_WORDS = words(
    "i we you he she it they there that this the a an my our your his her their its and or but so because when while "
    "if as at in on for with from to by until till through thru after before since about is was were are will would "
    "has had have did does do then too though instead onwards onward please now not no which who what where how why "
    "last next already anyway again only just went came got inclusive right works"
)
