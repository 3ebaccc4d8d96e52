"""Which of the operator's rules govern a prompt, or a file."""

import re
from collections.abc import Sequence
from fnmatch import fnmatch

import numpy as np

from erstwhile.knowledge.rules import Rule
from erstwhile.language.excerpts import excerpt
from erstwhile.language.terms import terms
from erstwhile.models.english import is_english
from erstwhile.models.reader_input import QUESTION_WORDS, Input, Turn
from erstwhile.recall.pool import unit
from erstwhile.recall.scene import Scene
from erstwhile.store import records
from erstwhile.store.protocol import PASSAGE_BITS
from erstwhile.versions.pairs import reader_for

GOVERNS = 0.6
"""The reader's chance from which a rule is shown."""
_NEAR, _SHARED_WORD, _READ = 0.3, 0.15, 3
"""The cosine from which a rule is read, what a word in common adds to that, and how many are."""
_CLOSE = 0.42
"""The same, from which a rule is shown where it or the prompt is in a language that the reader does not know."""
_PATH = re.compile(r"[\w.*/\\-]*[./\\*][\w*/\\-]+|[\w.-]+[/\\]")
_EDITING = re.compile(r"(?i)\b(?:edit|touch|chang|modif|writ|alter|hand|file|folder|director)")


def touched(scene: Scene, standing: Sequence[Rule], subject: str) -> list[tuple[Rule, float]]:
    """The rules that the reader takes to govern a prompt, with its chance. `ModelError` says why it cannot tell."""
    if not standing or not subject:
        return []
    wanted = set(terms(subject))
    near = np.array([_SHARED_WORD * min(len(wanted.intersection(terms(rule.passage))), 2) for rule in standing])
    if scene.encoder:
        numbers = records.numbers_of(scene.engine.store, [rule.id for rule in standing])
        held = {card.record: card.vector for card in scene.cards([n << PASSAGE_BITS for n in numbers.values()])}
        vector = scene.encoder.question(subject).centred
        blobs = (held.get(numbers.get(rule.id, 0)) or bytes(len(vector)) for rule in standing)
        near += unit(np.array([np.frombuffer(blob, np.int8) for blob in blobs], np.float32)) @ vector
    close = [(standing[at], float(near[at])) for at in np.argsort(-near, kind="stable")[:_READ] if near[at] >= _NEAR]
    nearest = [rule for rule, _ in close if is_english(subject) and is_english(rule.passage)]
    order = subject[slice(*excerpt(subject, set(), QUESTION_WORDS))]
    outputs = reader_for(scene.engine).read([Input(Turn("user", rule.passage), order) for rule in nearest])
    read = [(rule, output.chance("answers")) for rule, output in zip(nearest, outputs, strict=True)]
    read += [(rule, min(GOVERNS * nearness / _CLOSE, 1)) for rule, nearness in close if rule not in nearest]
    return sorted((one for one in read if one[1] >= GOVERNS), key=lambda one: -one[1])


def names_file(rule: str, path: str) -> bool:
    """Whether a rule is about a file, given from its project's folder: by a path or pattern, or in so many words."""
    path = path.replace("\\", "/").lower()
    for written in _PATH.findall(rule.replace("\\", "/").lower()):
        pattern = written.removeprefix("./").strip("/").rstrip(".")
        pattern = "*" + pattern if re.fullmatch(r"\.\w+", pattern) else pattern
        if any(character.isalnum() for character in pattern) and fnmatch(f"/{path}/", f"*/{pattern}/*"):
            return True
    # "Never edit the migrations by hand": a folder or the file's name as a plain word, in a rule about editing.
    *folders, name = path.split("/")
    said = set(terms(_PATH.sub(" ", rule)))
    named = (set(terms(re.sub(r"[\W_]", " ", level))) for level in (*folders, name.partition(".")[0]))
    return bool(_EDITING.search(rule)) and any(own and own <= said for own in named)
