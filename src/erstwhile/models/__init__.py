"""Local models (encoder and reader) and the optional LLM. docs/models.md is the manual."""

import os

from erstwhile.models.encoder import Encoded, Encoder
from erstwhile.models.llm import Llm
from erstwhile.models.reading import Reader
from erstwhile.models.registry import Models, ModelStatus

__all__ = [
    "Encoded",
    "Encoder",
    "Llm",
    "ModelStatus",
    "Models",
    "Reader",
]

# Left alone, onnxruntime writes a device id and a queue of usage events as soon as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
