"""What users' programs can rely on, read from the installed erstwhile as entries: a name and its traits.

`surface.txt` is what this printed for the last release. At a release, add newly documented calls to `CALLS` and run:

    python tests/promises/surface.py > tests/promises/surface.txt
"""

import ast
import asyncio
import inspect
import pkgutil
import re
import sys
import tempfile
import typing
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cached_property
from pathlib import Path

import click

import erstwhile
from erstwhile import AsyncMemory, Memory, features
from erstwhile.agents.mcp_server import build_server
from erstwhile.cli import command_line
from erstwhile.ingest.detect import ENTRY_POINT
from erstwhile.server.app import create_app

PARTS = {
    "": "remember remember_many get records around recall neighbourhood ingest catch_up consolidate retire restore"
    " what_if ask handover context forget export close",
    "facts.": "set get history all",
    "beliefs.": "add all",
    "links.": "list supersede undo confirm versions",
    "intentions.": "add signal trigger due tick open all zombies complete cancel snooze wait_for get fires",
    "priorities.": "pin close open closed",
    "work.": "save get latest history add remove items mark",
    "trace.": "queries compacted observed",
}
CALLS = {
    "erstwhile": "Memory AsyncMemory Settings",
    "erstwhile.settings": "Settings",
    "erstwhile.agents.checkup": "check",
    "erstwhile.ingest.keys": "key",
    "erstwhile.ingest.reader": "Problem Reader File.text",
    "erstwhile.language.dates": "find_dates find_anchor Anchor.window parse_due find_due next_occurrence",
    "erstwhile.language.instants": "parse_time parse_duration",
    "erstwhile.models": "Models Models.encoder Models.reranker Models.llm Models.cached Models.status",
    "erstwhile.upkeep.copying": "backup copy",
    "erstwhile.upkeep.doctor": "doctor",
}
MODEL_CALLS = {"encoder": "encode", "reranker": "score", "llm": "complete"}
ATTRIBUTES = {
    "erstwhile.Memory": "__enter__ __exit__",
    "erstwhile.AsyncMemory": "__aenter__ __aexit__ sync",
    "erstwhile.errors": "InputError ModelError StoreError",
    "erstwhile.ingest.reader.File": "name head",
}
OTHERS_VARIABLES = "CLAUDE_CONFIG_DIR|CLAUDE_PROJECT_DIR|CODEX_HOME|HF_HUB_OFFLINE"


def find(path, start=None):
    """What a dotted path leads to, or None."""
    try:
        for name in path.split(".") if start is not None else ():
            start = getattr(start, name)
        return pkgutil.resolve_name(path) if start is None else start
    except (AttributeError, ImportError):
        return None


def need(required):
    return "required" if required else "optional"


def annotation(function):
    """The type that a function returns, resolved with the imports that its module makes only for type checkers."""
    function = inspect.unwrap(function)
    hint, module = inspect.get_annotations(function).get("return"), sys.modules[function.__module__]
    if not isinstance(hint, str):
        return hint
    names = dict(vars(module))
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            exec(ast.unparse(node.body), names)
    return eval(hint, names)


def classes_in(hint):
    if inspect.isclass(hint) and not typing.get_args(hint):
        return [hint] if hint.__module__.startswith("erstwhile") else []
    return [found for part in typing.get_args(hint) for found in classes_in(part)]


def attributes(cls):
    """The fields and properties of a class, with their types."""
    found = {field.name: field.type for field in fields(cls)} if is_dataclass(cls) else {}
    found |= dict.fromkeys(getattr(cls, "_fields", ()))
    found |= {name: None for name, one in inspect.getmembers(cls) if isinstance(one, property | cached_property)}
    return {name: hint for name, hint in found.items() if not name.startswith("_")}


def exported(cls):
    return [base for base in cls.__mro__ if base is getattr(erstwhile, base.__name__, None)]


def result(name, hint, above=()):
    """A value and its fields. Only the classes that `erstwhile` exports go by name; the others may be renamed."""
    classes = classes_in(hint)
    values = {f"={one.value}" for cls in classes if issubclass(cls, Enum) and not exported(cls) for one in cls}
    yield name, values | {base.__name__ for cls in classes for base in exported(cls)}
    for cls in classes:
        inherited = {field for base in exported(cls) for field in attributes(base)}
        for field, inner in attributes(cls).items():
            if field not in inherited and cls not in above:
                yield from result(f"{name}.{field}", inner, (*above, cls))


def call(name, function):
    if function is None:
        return
    yield name, set()
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for place, one in enumerate(parameters, 1):
        variadic = {one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind, "")
        traits = {need(one.default is one.empty and not variadic)}
        traits |= {f"position={place}"} if one.kind <= one.VAR_POSITIONAL else set()
        traits |= {"keyword"} if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) else set()
        yield f"{name}({variadic}{one.name})", traits
    if not inspect.isclass(function) and classes_in(hint := annotation(function)):
        yield from result(f"{name}()", hint)


def python(memory):
    for part, names in PARTS.items():
        for path in (part + name for name in names.split()):
            yield from call(f"Memory.{path}", find(path, memory))
            if find(path, AsyncMemory(memory)):
                yield f"AsyncMemory.{path}", set()
    with tempfile.TemporaryDirectory() as empty:
        yield from result("Memory.ingest()", type(memory.ingest(empty, dry_run=True)))
    for path in (f"{module}.{name}" for module, names in CALLS.items() for name in names.split()):
        yield from call(path, find(path))
    for role, method in MODEL_CALLS.items():
        if loader := find(f"erstwhile.models.Models.{role}"):
            for model in classes_in(annotation(loader)):
                yield from call(f"erstwhile.models.Models.{role}().{method}", find(method, model))
    for path, names in ATTRIBUTES.items():
        present = [*dir(find(path)), *getattr(find(path), "__annotations__", ())]
        yield from ((f"{path}.{name}", set()) for name in names.split() if name in present)
    for name in erstwhile.__all__:
        cls = getattr(erstwhile, name)
        yield f"erstwhile.{name}", {f"={one.value}" for one in cls} if issubclass(cls, Enum) else set()
        for field, hint in attributes(cls).items() if is_dataclass(cls) else ():
            yield from result(f"{name}.{field}", hint)
    yield ENTRY_POINT, {"entry-point"}


def langgraph(memory):
    yield from call(path := "erstwhile.integrations.langgraph.ErstwhileStore", find(path))


def agents(memory):
    for name in ("ErstwhileSession", "recall_tool"):
        yield from call(path := f"erstwhile.integrations.openai_agents.{name}", find(path))


def configuration(memory):
    source = "".join(path.read_text("utf-8") for path in Path(erstwhile.__file__).parent.rglob("*.py"))
    names = re.findall(rf"""["']((?:ERSTWHILE_[A-Z_]*[A-Z]|{OTHERS_VARIABLES}))["']""", source)
    # settings.py adds the prefix itself.
    names += [f"ERSTWHILE_{name}" for name in re.findall(r'\b_(?:variable|folder)\("([A-Z_]+)"\)', source)]
    yield from ((name, set()) for name in names)
    yield from ((f"off={name}", set()) for name in features.FEATURES)


def commands(memory, name="erstwhile", command=command_line):
    context = click.Context(command)
    yield name, {"runs"} if getattr(command, "invoke_without_command", True) else set()
    arguments = [one for one in command.params if isinstance(one, click.Argument)]
    for one in command.params:
        traits = {need(one.required), *(f"={choice}" for choice in getattr(one.type, "choices", ()))}
        traits |= {"many"} if one.multiple or one.nargs < 0 else set()
        if one in arguments:
            yield f"{name} {one.name.upper()}", traits | {f"position={arguments.index(one) + 1}"}
        elif not one.hidden:
            traits.add("flag" if one.is_flag else f"values={one.nargs}")
            yield from ((f"{name} {flag}", traits) for flag in one.opts + one.secondary_opts)
    for word in command.list_commands(context) if isinstance(command, click.Group) else ():
        if not (below := command.get_command(context, word)).hidden:
            yield from commands(memory, f"{name} {word}", below)


def alternatives(schema, document):
    """The plain JSON schemas that a value may match."""
    if "$ref" in schema:
        schema = document.get("$defs", document.get("components", {}).get("schemas"))[schema["$ref"].split("/")[-1]]
    return [one for part in schema.get("anyOf", ()) for one in alternatives(part, document)] or [schema]


def choices(schema, document):
    return {f"={value}" for one in alternatives(schema, document) for value in one.get("enum", ())}


def properties(name, schema, document, prefix=""):
    for one in alternatives(schema, document):
        if "items" in one:
            yield from properties(name, one["items"], document, prefix)
        for field, inner in one.get("properties", {}).items():
            yield f"{name}({prefix}{field})", {need(field in one.get("required", ())), *choices(inner, document)}
            yield from properties(name, inner, document, f"{prefix}{field}.")


def http(memory):
    app = create_app(memory, token="an invented token")
    for route in app.routes:
        if getattr(route, "path", None) in ("/", "/docs", "/openapi.json", "/mcp"):
            yield from ((f"{method} {route.path}", set()) for method in route.methods - {"HEAD"})
    document = app.openapi()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield (name := f"{method.upper()} {path}"), set()
            for one in operation.get("parameters", ()):
                if one["in"] == "query":
                    yield f"{name}?{one['name']}", {need(one["required"]), *choices(one["schema"], document)}
            for body in operation.get("requestBody", {}).get("content", {}).values():
                yield from properties(name, body["schema"], document)


def mcp(memory):
    for tool in asyncio.run(build_server(memory).list_tools()):
        yield f"tool {tool.name}", set()
        yield from properties(f"tool {tool.name}", tool.input_schema, tool.input_schema)


AREAS = {area.__name__: area for area in (python, langgraph, agents, configuration, commands, http, mcp)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "memory.db")) as memory:
        entries = [(area, *entry) for area, read in AREAS.items() for entry in dict(read(memory)).items()]
    print(*sorted(f"{area}\t{name}\t{' '.join(sorted(traits))}".rstrip() for area, name, traits in entries), sep="\n")
