"""Cut an encoder's texts into tokens.

For a multilingual vocabulary `tokenizers` needs 350 MB and over a second to load, and SentencePiece a fifth of both. So
a build rewrites such a tokenizer for SentencePiece.
"""

import base64
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from erstwhile.models.offsets import align
from erstwhile.models.runtime import load_tokenizer

PIECES = "pieces.model"


class Split(NamedTuple):
    """A text's tokens, with a special one at each end. `offsets` gives the start and end of those between."""

    ids: list[int]
    type_ids: int
    offsets: Callable[[], Sequence[tuple[int, int]]]


Splitter = Callable[[str], Split]


def load_splitter(path: Path, max_tokens: int) -> Splitter:
    """From a `tokenizer.json` or a file of `PIECES`. Text that spells a special token stays text."""
    if path.name == PIECES:
        return by_pieces(path.read_bytes(), max_tokens)
    tokenizer = load_tokenizer(path, max_tokens)

    def split(text: str) -> Split:
        ids = tokenizer.encode(text, encode_special_tokens=True).ids
        return Split(ids, 0, lambda: align(text, tokenizer.decode_tokens(ids[1:-1])))

    return split


def by_pieces(model: bytes, max_tokens: int) -> Splitter:
    """From what `as_pieces` made."""
    from sentencepiece import SentencePieceProcessor

    processor: Any = SentencePieceProcessor.from_proto(model)
    first, last, most = processor.bos_id(), processor.eos_id(), max_tokens - 2

    def split(text: str) -> Split:
        found = processor.encode_as_offset_mapping(text)
        offsets = found["offsets"][:most]
        # A token's span takes in the spaces before it.
        return Split(
            [first, *found["ids"][:most], last],
            0,
            lambda: [(end - len(text[start:end].lstrip()), end) for start, end in offsets],
        )

    return split


def as_pieces(tokenizer: Path) -> bytes | None:
    """A unigram tokenizer as a SentencePiece model with the same ids, or None for any other kind."""
    from sentencepiece import sentencepiece_model_pb2

    described = json.loads(tokenizer.read_bytes())
    normalizer = described.get("normalizer") or {}
    maps = [step["precompiled_charsmap"] for step in normalizer.get("normalizers", [normalizer]) if _is_map(step)]
    if described["model"].get("type") != "Unigram" or not maps:
        return None
    model: Any = sentencepiece_model_pb2.ModelProto()  # type: ignore[attr-defined]
    model.normalizer_spec.precompiled_charsmap = base64.b64decode(maps[0])
    kinds = model.SentencePiece
    special = {token["id"]: kinds.CONTROL for token in described["added_tokens"]}
    special[described["model"]["unk_id"]] = kinds.UNKNOWN
    for number, (piece, score) in enumerate(described["model"]["vocab"]):
        model.pieces.add(piece=piece, score=score, type=special.get(number, kinds.NORMAL))
    return bytes(model.SerializeToString())


def _is_map(step: dict[str, Any]) -> bool:
    return step.get("type") == "Precompiled"
