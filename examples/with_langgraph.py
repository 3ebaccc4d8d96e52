"""A LangGraph graph that remembers what each user says. Needs the `langgraph` extra, and no language model."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict
from uuid import uuid4

from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore

from erstwhile import Memory
from erstwhile.integrations.langgraph import ErstwhileStore


class Turn(TypedDict, total=False):
    user: str
    said: str
    reply: str


def respond(turn: Turn, *, store: BaseStore) -> Turn:
    namespace = ("memories", turn["user"])
    if turn["said"].endswith("?"):
        found = store.search(namespace, query=turn["said"], limit=1)
        return {"reply": f"You told me: {found[0].value['text']}" if found else "I don't know."}
    store.put(namespace, str(uuid4()), {"text": turn["said"]})
    return {"reply": "Noted."}


with TemporaryDirectory() as folder, Memory(Path(folder, "memory.db")) as memory:
    graph = StateGraph(Turn).add_node(respond).add_edge(START, "respond").compile(store=ErstwhileStore(memory))
    for user, said in [
        ("ada", "I am allergic to sesame."),
        ("ada", "My bicycle is green."),
        ("ada", "Which food must I avoid?"),
        ("bob", "Which food must I avoid?"),
    ]:
        print(f"{user}: {said} -> {graph.invoke({'user': user, 'said': said})['reply']}")
