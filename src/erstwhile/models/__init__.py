"""Local models (encoder and reader) and the optional LLM. docs/models.md is the manual."""

import os

from erstwhile.models.catalogue import MULTILINGUAL_ENCODER
from erstwhile.models.encoder import Encoded, Encoder
from erstwhile.models.llm import Llm
from erstwhile.models.reading import Reader
from erstwhile.models.registry import Models, ModelStatus
from erstwhile.models.stock import stock_encoder_rate

__all__ = [
    "MULTILINGUAL_ENCODER",
    "Encoded",
    "Encoder",
    "Llm",
    "ModelStatus",
    "Models",
    "Reader",
    "stock_encoder_rate",
]

# Left alone, onnxruntime writes a device id and a queue of usage events as soon as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
