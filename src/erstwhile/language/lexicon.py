"""English words that carry grammar or a cue rather than a subject. Cues feed a fitted score; none is a switch."""

STOP_WORDS = frozenset(
    """
    a an the this that these those some any each every either neither both all such other another own same
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers
    herself it its itself they them their theirs themselves
    who whom whose what which when where why how whatever whenever wherever
    am is are was were be been being do does did doing done have has had having
    will would shall should can could may might must ought
    and or but nor so if then than because as while though although whether
    of at by for with about against between into through during before after above below to from up down in out on
    off over under again further once onto upon via per thru
    here there now just only very too also not no yes more most few much many
    im ive id ill youre youve youll hes shes weve theyre theyve isnt arent wasnt werent dont doesnt didnt havent hasnt
    hadnt wont wouldnt cant cannot couldnt shouldnt thats whats whos wheres hows theres heres lets wouldve
    """.split()  # noqa: SIM905
)

NEVER_NAMES = STOP_WORDS | frozenset(
    """
    monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays fridays saturdays
    sundays january february march april june july august september october november december jan feb mar apr jun
    jul aug sep sept oct nov dec today tonight tomorrow yesterday last next first second third one two three four five
    six seven eight nine ten half hi hey hello dear thanks thank please sorry ok okay oh ah wow yeah yep nope well sure
    good great nice cool awesome fine lol omg haha mr mrs ms dr someone somebody something anyone anybody anything
    everyone everybody everything nobody nothing none never always maybe perhaps still even new old note let make get
    got go take give put ask tell call send use see try keep run add fix check met told saw went said since until
    """.split()  # noqa: SIM905
)

_CUES = {
    "me": "i me my mine myself im ive id ill",
    "us": "we us our ours weve",
    "you": "you your yours youre youve youll",
    "others": "he him his she her hers hes shes they them their theyre",
    "change": """now changed change changes switched switch switching moved move moves shifted shifts replaced replaces
        upgraded downgraded migrated raised raise lowered lower increased reduced cut bumped dropped doubled halved
        extended shortened renamed reassigned promoted instead henceforth onwards onward effective officially
        new permanently; from now; going forward; as of; took over; takes over; taken over; taking over; handed over;
        up to; down to; back to; these days""",
    "start": """started start starts starting began begins begun joined signed bought adopted hired launched enrolled
        opened booked accepted got picked settled live living; signed up; went live; set up; first day""",
    "stop": """stopped stop quit quitting left leaving ended ends cancelled canceled sold closed retired retiring
        resigned dead died gone dropped removed expired finished final anymore; no longer; broke up; gave up;
        fell through; called off; shut down; last day; turned off; switched off""",
    "revert": "reverted revert restored undone undo again resumed reinstated; rolled back; back on; put back",
    "correct": """correction correct corrected actually misreported mistake mistaken wrong revised meant;
        turns out; turned out""",
    "maybe": """might maybe perhaps possibly probably if could would considering thinking wondering hoping hope wish
        idea someday tempted proposal proposed suggest suggests suggested recommend recommends recommendation guess
        undecided pencilled penciled dream""",
    "future": "will ill gonna plan plans planning planned soon upcoming tomorrow next scheduled; going to",
    "temporary": """temporary temporarily trip visit visiting vacation holiday staying borrowed borrowing lent loaner
        rental hotel until trial interim meanwhile; for now; few days""",
    "not": "not no never nothing nobody none dont doesnt didnt isnt wasnt wont cant cannot havent hasnt without",
    "rule": """always never must rule policy required requires only needs mandatory forbidden allowed every limit
        maximum minimum cap ceiling default exceptions; has to; have to; at most; at least; may not""",
    "cause": """because cause caused causes causing reason therefore hence thus why explains blame culprit triggered
        root consequence resulted traced since so; due to; thanks to; led to; result of; came from; turns out;
        turned out; down to; which meant""",
    "trouble": """failed failing fails failure error errors broke broken crash crashed outage incident bug stuck
        timeout rejected refused lost missing wrong problem alert down hurt sick injured accident emergency""",
    "role": """leads lead runs run owns owner owned manages manager head heads responsible maintains belongs handles
        covers contact team boss reports works supplier vendor provider provides supplies uses; looks after;
        in charge""",
    "alias": "aka alias nickname nicknamed codename called named calling; known as; goes by; short for",
    "time": """yesterday today tomorrow tonight ago last next week weeks weekend month months year years recently
        lately morning night monday tuesday wednesday thursday friday saturday sunday""",
    "past": """was were had did went took got made saw came ate met won bought spent gave found told ran drove flew
        felt wrote brought caught sent began paid left lost""",
    "count": """one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty sixty
        seventy eighty ninety hundred thousand million dozen half twice fortnight grand""",
    "money": """dollars dollar euros euro pounds quid bucks rupees cents usd eur gbp cad inr rs lakh cost costs price
        paid pay charge charges fee rent salary""",
    "length": """second seconds minute minutes hour hours day days week weeks month months year years fortnight
        ms mins hrs""",
    "social": """thanks thank hi hey hello bye wow congrats congratulations glad sorry awesome amazing great cool nice
        lol haha yeah ok okay sure sounds""",
    "feeling": """feel feels feeling felt cried crying scared afraid terrified proud ashamed guilty lonely happy sad
        angry love loved miss realised realized wonder struck favorite favourite enjoy prefer hate""",
}


def _entries(listing: str) -> list[str]:
    """Single words come first in a listing, then two-word phrases after semicolons."""
    words, *phrases = listing.split(";")
    return words.split() + [" ".join(phrase.split()) for phrase in phrases]


CUES = {name: frozenset(_entries(listing)) for name, listing in _CUES.items()}
