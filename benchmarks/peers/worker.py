"""One peer behind JSON Lines. It runs in the peers' own environment and never imports erstwhile.

    python worker.py mempalace|mem0 MODEL_FOLDER

`{"load": rows, "folder": path}` fills a new store; `{"ask": text, "k": n}` gives refs and the call's milliseconds.
"""

import json
import os
import sys
import time
from importlib.metadata import version
from pathlib import Path

BATCH = 64


class MemPalace:
    """Default backend, encoder and search. A turn is a drawer, cut at the size where its own add tool cuts."""

    def __init__(self, model):
        from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2

        expected = Path(ONNXMiniLM_L6_V2.DOWNLOAD_PATH) / ONNXMiniLM_L6_V2.EXTRACTED_FOLDER_NAME
        expected.parent.mkdir(parents=True, exist_ok=True)
        expected.symlink_to(model)
        self.about = f"mempalace {version('mempalace')}, chromadb {version('chromadb')}"

    def load(self, rows, folder):
        from mempalace.config import MempalaceConfig
        from mempalace.palace import get_collection

        self.folder, size = folder, MempalaceConfig().chunk_size
        drawers = [
            (row["ref"], index, row["text"][start : start + size])
            for row in rows
            for index, start in enumerate(range(0, len(row["text"]), size))
        ]
        collection = get_collection(folder)
        for start in range(0, len(drawers), BATCH):
            batch = drawers[start : start + BATCH]
            collection.upsert(
                ids=[f"{ref}#{index}" for ref, index, _ in batch],
                documents=[text for _, _, text in batch],
                metadatas=[
                    {"wing": "exam", "room": "general", "source_file": ref, "chunk_index": index}
                    for ref, index, _ in batch
                ],
            )

    def ask(self, question, k):
        from mempalace.searcher import search_memories

        found = search_memories(question, self.folder, n_results=k)
        if "error" in found:
            raise RuntimeError(found["error"])
        return [hit["source_path"] for hit in found["results"]]


class OnnxEmbedder:
    """all-MiniLM-L6-v2 with mean pooling and no padding, in the shape that mem0 asks of an embedder."""

    def __init__(self, model):
        import onnxruntime
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(max_length=256)
        self.session = onnxruntime.InferenceSession(model / "model.onnx", providers=["CPUExecutionProvider"])

    def embed(self, text, memory_action=None):
        import numpy as np

        ids = np.array([self.tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self.session.run(None, inputs)[0][0].mean(axis=0)
        return (vector / np.linalg.norm(vector)).tolist()

    def embed_batch(self, texts, memory_action=None):
        return [self.embed(text) for text in texts]


class Mem0:
    """`infer=False` on its default local Qdrant, so that turns are stored word for word and no LLM is called."""

    def __init__(self, model):
        self.embedder, self.memory = OnnxEmbedder(model), None
        self.about = f"mem0ai {version('mem0ai')}"

    def load(self, rows, folder):
        from mem0 import Memory

        if self.memory:
            self.memory.vector_store.client.close()
        unused = {"provider": "openai", "config": {"api_key": "never-called"}}
        store = {"provider": "qdrant", "config": {"path": f"{folder}/qdrant", "embedding_model_dims": 384}}
        self.memory = Memory.from_config(
            {"llm": unused, "embedder": unused, "vector_store": store, "history_db_path": f"{folder}/history.db"}
        )
        self.memory.embedding_model = self.embedder
        for row in rows:
            self.memory.add(row["text"], user_id="exam", metadata={"ref": row["ref"]}, infer=False)
        keywords = "with" if self.memory.vector_store._get_bm25_encoder() else "without"
        self.about = f"mem0ai {version('mem0ai')}, {keywords} its optional BM25"

    def ask(self, question, k):
        found = self.memory.search(question, top_k=k, filters={"user_id": "exam"})
        return [hit["metadata"]["ref"] for hit in found["results"]]


def main():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a peer prints must not be taken for a reply
    peer = {"mempalace": MemPalace, "mem0": Mem0}[sys.argv[1]](Path(sys.argv[2]))
    for request in map(json.loads, sys.stdin):
        started = time.perf_counter()
        refs = (
            peer.load(request["load"], request["folder"])
            if "load" in request
            else peer.ask(request["ask"], request["k"])
        )
        reply = {"refs": refs, "milliseconds": (time.perf_counter() - started) * 1000, "about": peer.about}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
