"""Small invented histories in each vendor's shape."""

AT = "2026-03-04T10:00:00Z"


def claude(uuid, role, content, session="s1", **more):
    envelope = {"type": role, "uuid": uuid, "sessionId": session, "timestamp": AT, "cwd": "/gone/bakery"}
    return envelope | {"message": {"role": role, "content": content}} | more


def tool(uuid, name, arguments, output, failed=False):
    result = {"type": "tool_result", "tool_use_id": uuid, "content": output, "is_error": failed}
    call = {"type": "tool_use", "id": uuid, "name": name, "input": arguments}
    return [claude(uuid, "assistant", [call]), claude(uuid + "r", "user", [result])]


CLAUDE_CODE = [
    {"type": "mode", "mode": "normal", "sessionId": "s1"},
    claude("1", "user", "<system-reminder>noise</system-reminder>The oven timer drifts"),
    claude("2", "user", "noise", isMeta=True),
    claude("3", "assistant", [{"type": "thinking", "thinking": "noise"}, {"type": "text", "text": "I will look"}]),
    *tool("4", "Read", {"file_path": "timer.py"}, "noise"),
    *tool("5", "Bash", {"command": "make test"}, "clock skew\n" + "x " * 500 + "cracked", failed=True),
    *tool("6", "Edit", {"file_path": "timer.py"}, "noise"),
    *tool("7", "Edit", {"file_path": "timer.py"}, "noise"),
    *tool("8", "mcp__plugin_erstwhile_erstwhile__recall", {"question": "noise"}, "noise", failed=True),
    claude("9", "user", "<command-name>/review</command-name><command-args>the timer change too</command-args>"),
    claude("10", "user", "<erstwhile-memory n='1'>noise</erstwhile-memory>\nthanks"),
    {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "and the fan", "commandMode": "prompt"}},
]


def codex(session, *texts, parent=None):
    header = {"id": session, "cwd": "/gone/bakery", "forked_from_id": parent}
    events = [{"type": ("user_message", "agent_message")[i % 2], "message": text} for i, text in enumerate(texts)]
    return [
        {"timestamp": AT, "type": "session_meta", "payload": header},
        *({"timestamp": AT, "type": "event_msg", "payload": event} for event in events),
    ]


GEMINI = [
    {"sessionId": "g1", "projectHash": "abcdef12", "startTime": AT},
    {"id": "a", "timestamp": AT, "type": "user", "content": [{"text": "Rye or spelt"}]},
    {"id": "b", "timestamp": AT, "type": "gemini", "content": "noise"},
    {"$rewindTo": "b"},
    {"id": "c", "timestamp": AT, "type": "gemini", "content": [{"text": "noise", "thought": True}, {"text": "Rye"}]},
]


def chatgpt(name, *texts):
    """With no `children` and no `current_node`, and an abandoned branch."""

    def node(parent, role, text, at):
        content = {"content_type": "text", "parts": [text]}
        return {"parent": parent, "message": {"author": {"role": role}, "content": content, "create_time": at}}

    mapping = {"n0": {"message": None, "parent": None}, "old": node("n0", "user", "noise", 1_700_000_000)}
    for i, text in enumerate(texts):
        mapping[f"n{i + 1}"] = node(f"n{i}", ("user", "assistant")[i % 2], text, 1_700_000_100 + i)
    return {"id": name, "title": name, "create_time": 1_700_000_000, "mapping": mapping}


_BLOCKS = [{"type": "injected_prompt_block", "prompt": "noise"}, {"type": "text", "text": "Proof overnight?"}]
CLAUDE_AI = [{"uuid": "c", "created_at": AT, "chat_messages": [{"uuid": "m", "sender": "human", "content": _BLOCKS}]}]
MEM0 = {"results": [{"id": "1", "memory": "Likes rye", "user_id": "ada", "created_at": None, "metadata": None}]}
MCP = [
    {"type": "entity", "name": "Ada", "entityType": "person", "observations": ["Bakes at dawn"]},
    {"type": "relation", "from": "Ada", "to": "Crumb", "relationType": "works_at"},
]
OPENAI = [
    {"role": "system", "content": "noise"},
    {"role": "user", "content": "Hello"},
    {"role": "assistant", "content": [{"type": "text", "text": "Hello"}]},
    {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "sh", "arguments": '{"command": "ls"}'}}]},
    {"role": "tool", "content": "noise"},
]

# Each file, its content, and the source and text of every record that it should give.
FORMATS = {
    "claude.jsonl": (
        CLAUDE_CODE,
        [
            ("operator", "The oven timer drifts"),
            ("agent", "I will look"),
            ("tool", "Ran: make test\nFailed: clock skew\n" + "x " * 144 + "x …"),
            ("tool", "The output ended: " + "x " * 346 + "cracked"),
            ("tool", "Changed timer.py"),
            ("operator", "/review the timer change too"),
            ("operator", "thanks"),
            ("operator", "and the fan"),
        ],
    ),
    "codex.jsonl": (codex("c1", "ok", "ok", "ok"), [("operator", "ok"), ("agent", "ok"), ("operator", "ok")]),
    "gemini.jsonl": (GEMINI, [("operator", "Rye or spelt"), ("agent", "Rye")]),
    "chatgpt.json": (
        [{"title": "no mapping"}, chatgpt("c", "Is 【this】 hot?", "Yes\ue200cite\ue202turn0\ue201【3†source】")],
        [("operator", "Is 【this】 hot?"), ("agent", "Yes")],
    ),
    "claude-ai.json": (CLAUDE_AI, [("operator", "Proof overnight?")]),
    "mem0.json": (MEM0, [("inferred", "Likes rye")]),
    "memory.jsonl": (MCP, [("agent", "Ada: Bakes at dawn"), ("agent", "Ada works at Crumb")]),
    "openai.json": (OPENAI, [("operator", "Hello"), ("agent", "Hello"), ("tool", "Ran: ls")]),
    "own.jsonl": ([{"text": "a note"}, {"text": "a note"}], [("agent", "a note")] * 2),
    "other.jsonl": ([{"type": "chat", "sessionId": "s", "role": "user", "content": "Hi"}], [("operator", "Hi")]),
    "table.csv": (f"Role,Content,Sent At\nuser,More flour,{AT}\n", [("operator", "More flour")]),
    "notes.md": ("# Bread\n## Rye\nDense.\n", [("external", "Bread > Rye\n\nDense.")]),
}


def said(memory, **filters):
    return [(record.source, record.text) for record in memory.records(**filters)]
