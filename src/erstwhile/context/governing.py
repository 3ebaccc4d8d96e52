"""Which of the operator's rules govern a prompt, or a file."""

import re
from fnmatch import fnmatch
from itertools import islice

from erstwhile.context import rule_index
from erstwhile.knowledge.rules import Rule
from erstwhile.language.excerpts import excerpt
from erstwhile.language.terms import terms
from erstwhile.models.english import is_english
from erstwhile.models.reader_input import QUESTION_WORDS, Input, Turn
from erstwhile.recall.scene import Scene
from erstwhile.versions.pairs import reader_for

GOVERNS = 0.6
"""The reader's chance from which a rule is shown."""
_READ = 3
"""How many of the likest are read."""
_CLOSE = 0.42
"""The likeness from which a rule is shown where it or the prompt is in a language that the reader does not know."""
_PATH = re.compile(r"[\w.*/\\-]*[./\\*][\w*/\\-]+|[\w.-]+[/\\]")
_EDITING = re.compile(r"(?i)\b(?:edit|touch|chang|modif|writ|alter|hand|file|folder|director)")


def touched(scene: Scene, subject: str) -> list[tuple[Rule, float]]:
    """The rules that the reader takes to govern a prompt, with its chance. `ModelError` says why it cannot tell."""
    if not subject or not (close := list(islice(rule_index.nearest(scene, subject), _READ))):
        return []
    nearest = [rule for rule, _ in close if is_english(subject) and is_english(rule.passage)]
    order = subject[slice(*excerpt(subject, set(), QUESTION_WORDS))]
    outputs = reader_for(scene.engine).read([Input(Turn("user", rule.passage), order) for rule in nearest])
    read = [(rule, output.chance("answers")) for rule, output in zip(nearest, outputs, strict=True)]
    read += [(rule, min(GOVERNS * its / _CLOSE, 1)) for rule, its in close if rule not in nearest]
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
