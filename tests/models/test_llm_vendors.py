"""Every kind of request that erstwhile makes, against mocks that keep the rules of OpenAI, Anthropic and Ollama."""

import json
from functools import partial

import pytest
from mock_llm import reply, says, serving

from erstwhile.bench.own import writing
from erstwhile.bench.shadow import judging
from erstwhile.knowledge import answers, claims
from erstwhile.models import Models
from erstwhile.settings import Settings

THINKING = 1_500
SAID = '{"answer": "yes"}'


def refuse(message):
    return reply({"error": {"type": "invalid_request_error", "message": message}}, 400)


def parts(schema):
    yield schema
    for part in [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]:
        yield from parts(part)


def schema_fault(request, unsupported=()):
    """What strict structured outputs would refuse in a request."""
    if wanted := request.get("response_format", {}).get("json_schema"):
        for part in parts(wanted["schema"]):
            closed = part.get("additionalProperties") is False and set(part["required"]) == set(part["properties"])
            if "type" not in part or (part["type"] == "object" and not closed) or part.keys() & unsupported:
                return refuse(f"response_format: invalid schema {part}")


def budget(request):
    return request.get("max_completion_tokens") or request["max_tokens"]


def openai(request):
    if "reasoning_effort" in request:
        return refuse("Unrecognized request argument supplied: reasoning_effort")
    return schema_fault(request) or says(SAID)


def openai_reasoning(request, starved):
    if "max_tokens" in request:
        return refuse("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if request.get("temperature", 1) != 1:
        return refuse("Unsupported value: 'temperature' does not support 0 with this model.")
    if request.get("reasoning_effort", "medium") not in ("low", "medium", "high"):
        return refuse("Unsupported value: 'reasoning_effort' does not support 'none' with this model.")
    return schema_fault(request) or (says(SAID) if budget(request) > THINKING else starved)


def anthropic(request):
    if "temperature" in request:
        return refuse("`temperature` is deprecated for this model.")
    if "response_format" in request and request["response_format"]["json_schema"].get("strict") is not True:
        return refuse("response_format.json_schema.strict: Field required")
    answer = says(SAID) if budget(request) > THINKING else says(SAID[:5], "length")
    return schema_fault(request, {"maxLength", "maxItems"}) or answer


def ignores_the_format(request):
    if "response_format" not in request:
        return says(SAID)
    told = json.dumps(request["response_format"]["json_schema"]["schema"]["required"])
    return says(f"Here it is:\n```json\n{SAID}\n```" if told in request["messages"][0]["content"] else "Yes.")


def ollama(request):
    """Reads only `max_tokens`, and thinks for as long as it may unless told not to."""
    if request.get("reasoning_effort") == "none" and "max_tokens" in request:
        return says(SAID)
    return says("", "length", {"reasoning": "Let me see"})


def local(request, field):
    """Thinks whatever it is told: in a field of its own, or else in the text."""
    text, finish = (SAID, "stop") if budget(request) > THINKING else ("A start. " * 99, "length")
    return says(text, finish, {field: "Hm."}) if field else says(f"<think>Hm.</think>\n{text}", finish)


# Each with the requests that its first call takes.
ENDPOINTS = {
    "openai": (openai, 1),
    "openai reasoning": (partial(openai_reasoning, starved=says("", "length")), 5),
    "openai reasoning, 400": (partial(openai_reasoning, starved=refuse("model output limit was reached")), 5),
    "anthropic": (anthropic, 3),
    "format ignored": (ignores_the_format, 1),
    "ollama thinking": (ollama, 2),
    "reasoning_content": (partial(local, field="reasoning_content"), 2),
    "think block": (partial(local, field=None), 2),
}


@pytest.mark.parametrize("endpoint", ENDPOINTS)
def test_every_call_is_answered_and_only_the_first_is_repeated(endpoint):
    answer, first = ENDPOINTS[endpoint]
    with serving() as server:
        server.answer = lambda _: answer(server.requests[-1][2])
        models = Models(Settings(llm_url=server.url, llm_model="some-model"))
        for schema in (answers._SCHEMA, claims._SCHEMA, writing._SCHEMA):
            assert models.llm().complete("Answer.", "Well?", json_schema=schema) == SAID
        assert judging._ask(models.llm(), "context", {}) == "yes"
        assert "response_format" in server.requests[-1][2]
        assert models.llm().complete("Answer.", "Well?", max_tokens=60) == SAID
    assert len(server.requests) == first + 4
