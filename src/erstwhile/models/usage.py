"""How an encoder's maker says that it is to be run: its pooling, and what goes before a question and a passage."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from erstwhile.models.catalogue import CONFIG, FINGERPRINTS, MODULES, POOLING, PROMPTS
from erstwhile.settings import DEFAULT_ENCODER

MEAN, FIRST = "mean", "cls"
_POOLINGS = {"mean_tokens": MEAN, "cls_token": FIRST}
_RUNNABLE_MODULES = {"Transformer", "Pooling", "Normalize"}
_E5_SMALL = "45bfa6007064"
_IN_MODEL_CARD = {
    r"\be5-(?:small|base|large)\b(?!.*instruct)": ("query: ", "passage: "),
    r"\bbge-(?:small|base|large)-en\b": ("Represent this sentence for searching relevant passages: ", ""),
    r"\bbge-(?:small|base|large)-zh\b": ("为这个句子生成表示以用于检索相关文章：", ""),
}
"""The prefixes of the families whose files do not state them."""


@dataclass(frozen=True)
class Usage:
    """`pooling` is `MEAN` or `FIRST`. The others are prefixes."""

    pooling: str = MEAN
    question: str = ""
    passage: str = ""


def usage_of(name: str, fingerprint: str, files: Mapping[str, Path]) -> Usage:
    """The usage of the model with these weights and files. `ValueError` says why it cannot be followed."""
    if fingerprint in FINGERPRINTS.values():
        return Usage(FIRST if fingerprint == FINGERPRINTS[DEFAULT_ENCODER] else MEAN)
    read = {file: json.loads(files[file].read_bytes()) for file in (CONFIG, MODULES, POOLING, PROMPTS) if file in files}
    if others := {module["type"].rpartition(".")[2] for module in read.get(MODULES, ())} - _RUNNABLE_MODULES:
        raise ValueError(f"it has a {min(others)} module, which cannot be run")
    if POOLING not in read:
        raise ValueError(f"it lacks {POOLING}, which says how its maker pools its states")
    pooling = read[POOLING]
    modes = [key.removeprefix("pooling_mode_") for key, on in pooling.items() if on and key.startswith("pooling_mode_")]
    mode = pooling.get("pooling_mode") or "+".join(_POOLINGS.get(mode, mode) for mode in modes)
    if mode not in (MEAN, FIRST) or not pooling.get("include_prompt", True):
        raise ValueError(f"its pooling is {mode!r}, and only the mean of all tokens or the first token can be run")

    prompts = read.get(PROMPTS, {}).get("prompts") or {}
    usual = prompts.get(read.get(PROMPTS, {}).get("default_prompt_name"), "")
    question = prompts.get("query") or prompts.get("search_query") or usual
    passage = next(filter(None, map(prompts.get, ("document", "passage", "corpus", "search_document"))), usual)
    names = "e5-small" if fingerprint == _E5_SMALL else f"{name} {read[CONFIG].get('_name_or_path', '')}".lower()
    stated = [prefixes for family, prefixes in _IN_MODEL_CARD.items() if re.search(family, names)]
    if not (question or stated) and (any(prompts.values()) or "instruct" in names):
        raise ValueError("it needs an instruction, and its files do not say which one is for a search")
    return Usage(mode, *(stated[0] if stated and not question else (question, passage)))
