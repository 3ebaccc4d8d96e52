"""Chains made from templates, in the format of consolidation_chains.txt. They are fitted on and never scored.

Written chains are too few to show the model that one signal, such as another service's name, settles a pair
whatever the others say. These vary one thing at a time.
"""

import random

SYSTEMS = "billing search gateway scheduler importer checkout mailer indexer proxy uploader auth reporting".split()  # noqa: SIM905
STAGES = ["production", "staging", "dev", "test"]
PEOPLE = ["Tom", "Aisha", "Marek", "Julia", "Kenji", "Rosa", "Olu", "Ingrid"]
KIN = ["sister", "brother", "friend", "colleague", "mother", "cousin", "neighbour"]
SETTINGS = {
    **{"timeout": " seconds", "retry limit": "", "pool size": "", "memory limit": " MB", "poll interval": " minutes"},
    **{"retention period": " days", "error budget": "%", "page size": " rows", "fee": " dollars", "worker count": ""},
}
STATES = ["The {s} is {v}", "The {s} is set to {v}", "Our {s} is {v}", "We set the {s} to {v}", "{S}: {v}"]
CHANGES = [
    *("We raised the {s} to {v}", "I lowered the {s} to {v}", "The {s} is now {v}", "Changed the {s} to {v}"),
    *("The {s} was increased to {v}", "Set the {s} to {v}", "The {s} is {v}", "Update: the {s} is {v} as of today"),
    *("We cut the {s} from {o} to {v}", "Bumped the {s} to {n}", "Actually, make the {s} {v}"),
]
RETURNS = [
    "Put the {s} back to {n}",
    "We reverted the {s} to {v}",
    "The {s} is back to {v}",
    "Rolled the {s} back to {n}",
]
DOUBTS = [
    *("Should we raise the {s} to {v}?", "We might change the {s} to {v}", "I plan to raise the {s} to {v}"),
    *("We will probably lower the {s} to {v} soon", "The {s} used to be {v}", "We did not change the {s} to {v}"),
    *("If we raised the {s} to {v}, it would help", "I tried a {s} of {v} once", "Someone suggested a {s} of {v}"),
    *("The {s} is still {o}", "We're going to increase the {s} to {v} at some point", "The {s} is now {o}"),
]

# For each attribute: its values, how it is stated, how it changes, another's change, and what is no change.
PERSONAL = [
    (
        "Munich, Porto, Austin, Osaka, Leeds, Nairobi, Quito, Zurich, New York, Tallinn, Melbourne, Chennai",
        "I live in {v}; We live in {v}; I'm based in {v}; I am living in {v}; My home is in {v}; "
        "I live in {v} with my dog",
        "I moved to {v}{w}; We moved to {v}{w}; I just moved to {v}; I live in {v} now; I relocated to {v}{w}; "
        "I've moved from {o} to {v}; I now live in {v}; I no longer live in {o}; "
        "Good news, we finally moved to {v}{w} and the unpacking is nearly done",
        "{p} moved to {v}{w}; {p} lives in {v}; {p} now lives in {v}",
        "I visited {v}{w}; I'm in {v} this week; I might move to {v}; Should I move to {v}?; I used to live in {v}; "
        "I'm planning to move to {v}; I went to {v}{w}; I'm staying in {v} for a few days; I'd love to live in {v}; "
        "I still live in {o}; I moved to Linux{w}; We moved to Kubernetes{w}; I will move to {v} next year",
    ),
    (
        "Initrode, Aperture, Siemens, Monarch, Dunder Mifflin, Shopify, Nakatomi, Bluth, Deloitte, Gringotts",
        "I work at {v}; I work for {v}; I'm working at {v}; I work as an engineer at {v}; I have a job at {v}",
        "I started a new job at {v}{w}; I joined {v}{w}; I work at {v} now; I left {o} and joined {v}; "
        "I got a new job at {v}; I started working at {v}{w}; I quit my job at {o}{w}; I now work for {v}",
        "{p} started a new job at {v}{w}; {p} works at {v}; {p} got a job at {v}",
        "I applied for a job at {v}; I have an interview at {v}; I used to work at {v}; Should I take the job at {v}?; "
        "I'm thinking about working for {v}; I had a meeting at {v}{w}; I started a new project at {o}; "
        "I hope to get a job at {v}; I like my job at {o}",
    ),
    (
        "Toyota Corolla, Ford Focus, Kia Niro, Subaru Outback, Fiat Panda, Nissan Leaf",
        "I drive a {v}; My car is a {v}",
        "I sold the {o} and bought a {v}; My new car is a {v}; I drive a {v} now; I replaced my car with a {v}{w}",
        "{p} bought a {v}{w}; {p} drives a {v}",
        "I rented a {v}{w}; I want a {v}; My car needs a service; I used to drive a {v}",
    ),
    (
        "Postgres, MySQL, SQLite, DynamoDB, Cassandra, MariaDB",
        "We use {v} as our database; Our database is {v}; The database runs on {v}",
        "We switched the database to {v}{w}; We migrated from {o} to {v}{w}; Our database is now {v}; "
        "We replaced {o} with {v}; We use {v} instead of {o} now",
        "Our cache is {v}; We switched the analytics store to {v}",
        "We could migrate to {v}; Is {v} faster than {o}?; We also use {v} for reports; {o} was slow{w}; "
        "We are thinking of switching to {v}",
    ),
    (
        "Thai food, jazz, Python, black tea, short answers, Firefox, trains, email",
        "I prefer {v}; My favourite is {v}; I always use {v}; I like {v}; The user prefers {v}",
        "I don't like {o} anymore; I no longer use {o}; I prefer {v} instead of {o} now; I've stopped using {o}; "
        "I switched from {o} to {v}{w}",
        "{p} prefers {v}; {p} no longer likes {o}",
        "I also like {v}; I tried {v}{w}; I still prefer {o}; I didn't have time for {o}{w}",
    ),
    (
        ", ".join(PEOPLE),
        "My manager is {v}; {v} is my manager; {v} is our team lead",
        "My manager is {v} now; {v} is my new manager; {v} took over from {o}{w}; {v} has replaced {o}{w}",
        "My dentist is {v}; {v} is my new neighbour",
        "{v} might become my manager; I had lunch with {o}{w}; {o} is on holiday this week; {v} joined the team{w}",
    ),
]
WHENS = ["", "", " last week", " yesterday", " last month", " in December", " two days ago"]


def setting_chain(chance):
    (name, unit), (other_name, other_unit) = chance.sample(sorted(SETTINGS.items()), 2)
    ours, theirs = chance.sample(chance.choice([SYSTEMS, SYSTEMS, STAGES]), 2)
    form = chance.choice(["{q} {s}", "{q} {s}", "{q} service {s}", "{s} for {q}", "{s}"])
    subject = form.format(q=ours, s=name)
    old, new, third = chance.sample([2, 5, 10, 15, 20, 30, 45, 50, 60, 90, 100, 120, 500], 3)

    def say(templates, subject, number, unit=unit):
        values = {"v": f"{number}{unit}", "n": number, "o": f"{old}{unit}"}
        return chance.choice(templates).format(s=subject, S=subject.capitalize(), **values)

    versions = [say(STATES, subject, old), say(CHANGES, subject, new)]
    versions += chance.choice([[], [say(RETURNS, subject, old)], [say(CHANGES[:8], subject, third)]])
    misses = [say(CHANGES, form.format(q=ours, s=other_name), third, other_unit), say(DOUBTS[:9], subject, third)]
    if form != "{s}":
        misses.append(say(CHANGES + RETURNS, form.format(q=theirs, s=name), third))
    return (versions[:1], [say(DOUBTS[9:], subject, third)]) if chance.random() < 0.1 else (versions, misses)


def personal_chain(chance):
    values, *templates = chance.choice([*PERSONAL[:2], *PERSONAL])
    states, changes, others, misses = (listing.split("; ") for listing in templates)
    old, new, third = chance.sample(values.split(", "), 3)
    person = chance.choice([chance.choice(PEOPLE), f"My {chance.choice(KIN)}"])

    def say(template, value):
        return template.format(v=value, o=old, p=person, w=chance.choice(WHENS))

    versions = [say(chance.choice(states), old), say(chance.choice(changes), new)]
    return versions, [say(template, third) for template in (chance.choice(others), *chance.sample(misses, 2))]


def drilled_chains(count=480):
    chance = random.Random(0)
    chains = []
    for number in range(count):
        versions, misses = (setting_chain, personal_chain)[number % 2](chance)
        stop = chance.choice(["", "."])
        ended = [[text if text.endswith("?") else text + stop for text in texts] for texts in (versions, misses)]
        chains.append(" | ".join([" > ".join(ended[0]), *ended[1]]))
    return chains
