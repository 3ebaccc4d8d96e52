"""The LLM client against a faulty mock on loopback, and against llama.cpp when scripts/llama-server runs."""

import json
import os
import socket
import traceback

import pytest
from mock_llm import reply, says, serving

from erstwhile.errors import InputError, ModelError
from erstwhile.models import Llm, Models
from erstwhile.models.llm import is_local
from erstwhile.settings import Settings

KEY = "invented-key-123"
CITY = {
    "type": "object",
    "properties": {"city": {"type": "string", "enum": ["Paris", "Rome"]}},
    "required": ["city"],
    "additionalProperties": False,
}


@pytest.fixture
def server():
    with serving() as server:
        yield server


def test_there_is_no_llm_by_default():
    assert Models(Settings(llm_url=None)).llm() is None


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_the_request(server, path):
    server.replies = [says(" Paris\n")]
    llm = Models(Settings(llm_url=server.url + path, llm_model="small", llm_key=KEY)).llm()
    assert (llm.complete("Be brief.", "Where\ud800", max_tokens=5), llm.name) == ("Paris", "small")
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Where?"}]
    request = {"model": "small", "messages": messages, "max_tokens": 5, "temperature": 0}
    assert server.requests == [("/v1/chat/completions", f"Bearer {KEY}", request)]


def test_text_and_data_are_masked_before_they_are_sent(server):
    Llm(server.url).complete("", "Log in with password=Plum-7731 <private>as the auditor</private>")
    Llm(server.url).complete("", {"first": "Open <private>the safe</private>", "second": "password:\n  Plum-7731"})
    assert server.prompts[0] == "Log in with password=[secret] "
    assert json.loads(server.prompts[1]) == {"first": "Open ", "second": "password:\n  [secret]"}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("variable", ["http_proxy", "all_proxy"])
def test_a_local_endpoint_is_reached_directly(server, monkeypatch, host, variable):
    with serving() as proxy:
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv(variable, proxy.url)
        Llm(f"http://{host}:{server.server_port}").complete("", "Hello")
    assert (server.prompts, proxy.prompts) == (["Hello"], [])


def test_which_hosts_are_local():
    local = ["::1", "0.0.0.0", "192.168.1.20", "10.0.0.7", "ollama", "studio.local", "host.docker.internal"]
    assert [host for host in [*local, "api.example.com", "localhost.example.com", "8.8.8.8"] if is_local(host)] == local


@pytest.mark.parametrize(
    "form",
    [
        "%s",
        "```json\n%s\n```",
        "Given {city}:\n```\n%s\n```\nI hope that helps.",
        "It is %s, I believe.",
        '<think>Maybe {"city": "Paris"}.</think>%s',
        'Maybe {"city": "Paris"}.\n</think>\n\n```json\n%s\n```',
    ],
)
def test_json_is_found_in_a_reply(server, form):
    server.replies = [says(form % '{"city": "Rome"}')]
    assert Llm(server.url).complete("", "", json_schema=CITY) == '{"city": "Rome"}'


def test_json_may_quote_fences_and_thinking(server):
    server.replies = [says(quoting := json.dumps({"city": "```1``` <think>Rome</think>\n"}))]
    assert Llm(server.url).complete("", "", json_schema=CITY) == quoting


def test_a_schema_is_sent_and_the_reply_must_be_json(server):
    server.replies = [says('{"city": "Ro')]
    with pytest.raises(ModelError, match="not JSON"):
        Llm(server.url).complete("", "", json_schema=CITY)
    ((_, _, request),) = server.requests
    assert request["response_format"]["json_schema"] == {"name": "reply", "strict": True, "schema": CITY}
    assert request["messages"][0]["content"].endswith(json.dumps(CITY))


def test_an_overloaded_endpoint_is_asked_again(server):
    server.replies = [reply({}, 529, {"Retry-After": 0}), says("ok")]
    assert Llm(server.url).complete("", "") == "ok"


def test_a_rate_limit_is_retried_once(server):
    limited = reply({}, 429, {"Retry-After": 0})
    server.replies = [limited, says("ok"), limited, limited, says("unused")]
    assert Llm(server.url).complete("", "") == "ok"
    with pytest.raises(ModelError, match="rate limited"):
        Llm(server.url).complete("", "")
    assert len(server.requests) == 4


def test_a_refused_field_is_left_out_from_then_on_only_if_that_helped(server):
    blames = reply({"error": {"message": "This model has no response_format."}}, 400)
    server.replies = [blames, blames, blames]
    llm = Llm(server.url)
    with pytest.raises(ModelError, match="no response_format"):
        llm.complete("", "", json_schema=CITY)
    assert [llm.complete("", "", json_schema=CITY) for _ in range(2)] == ["{}", "{}"]
    assert ["response_format" in request for *_, request in server.requests] == [True, False, True, False, False]


def test_a_long_text_is_cut_at_the_limit_and_not_asked_for_again(server):
    server.replies = [says("It was on the", finish_reason="length")]
    assert Llm(server.url).complete("", "", max_tokens=4) == "It was on the"


def test_thinking_that_never_ends_is_named(server):
    server.answer = lambda _: says("<think>Let me see", finish_reason="length")
    with pytest.raises(ModelError, match="thinking used up its 8300 tokens"):
        Llm(server.url).complete("", "")
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (reply(b"<html>"), "malformed"),
        (reply(b"\xff\xfe\x00"), "malformed"),
        (reply(b"[" * 100_000), "malformed"),
        (reply({"choices": []}), "malformed"),
        (reply([1]), "malformed"),
        (says(["part"]), "malformed"),
        (says(None), "malformed reply, without text"),
        (reply({"error": {"message": "model is required"}}, 400), "ERSTWHILE_LLM_MODEL is not set"),
        (reply(b"404 page not found", 404), "page not found.*ends in /v1"),
        (reply({"error": {"message": "No credit left"}}, 429, {"Retry-After": 60}), "quota: No credit left"),
        (says("x" * 2_000_000), "larger than 1 MB"),
        (says("cut", headers={"Content-Length": 999}), "cannot be reached"),
        (reply({}, 429, {"Retry-After": 3600}), "rate limited"),
        (reply({}, 307, {"Location": "/elsewhere"}), "status 307"),
        (reply({"error": {"message": f"bad key {KEY}"}}, 401), "ERSTWHILE_LLM_KEY"),
        (reply({"error": {"message": f"\x1b[2Jno room for {KEY}"}}, 500), r"500: \[2Jno room for \[key\]"),
    ],
)
def test_faults_are_model_errors_without_the_key(server, fault, message):
    server.replies = [fault]
    with pytest.raises(ModelError, match=message) as caught:
        Llm(server.url, key=KEY).complete("", "")
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert len(server.requests) == 1


def test_the_time_out_covers_the_whole_reply(server):
    server.replies = [says("slow", drip=0.1)]
    with pytest.raises(ModelError, match="timed out"):
        Llm(server.url, timeout=0.6).complete("", "")


def test_the_time_out_is_set_by_a_variable(server, monkeypatch):
    monkeypatch.setenv("ERSTWHILE_LLM_TIMEOUT", "0.2")
    server.replies = [says("slow", drip=0.1)]
    with pytest.raises(ModelError, match=r"timed out after 0\.2 s"):
        Models(Settings(llm_url=server.url)).llm().complete("", "")


@pytest.mark.parametrize("seconds", ["soon", "0", "-1", "nan", "inf"])
def test_a_bad_time_out_is_named(monkeypatch, seconds):
    monkeypatch.setenv("ERSTWHILE_LLM_TIMEOUT", seconds)
    with pytest.raises(InputError, match="ERSTWHILE_LLM_TIMEOUT"):
        Settings()


def test_a_refused_connection_shows_no_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="cannot be reached") as caught:
            Llm(f"http://ada:{KEY}@127.0.0.1:{closed.getsockname()[1]}").complete("", "")
    assert KEY not in str(caught.value)


@pytest.mark.parametrize("url", ["no scheme", "file:///model", "http://", "http://[", "http://127.0.0.1:port"])
def test_a_bad_url_is_named(url):
    with pytest.raises(ModelError, match="ERSTWHILE_LLM_URL"):
        Llm(url).complete("", "")


def test_a_bad_key_is_named_and_not_sent(server):
    with pytest.raises(ModelError, match="ERSTWHILE_LLM_KEY"):
        Llm(server.url, key="two\nlines").complete("", "")
    assert server.requests == []


@pytest.fixture
def real():
    if not (url := os.environ.get("ERSTWHILE_TEST_LLM_URL")):
        pytest.skip("set ERSTWHILE_TEST_LLM_URL to what `scripts/llama-server start` prints")
    return Llm(url, timeout=120)


def test_llama_cpp_answers(real):
    assert "Paris" in real.complete("Answer briefly.", "What is the capital of France?", max_tokens=20)


def test_llama_cpp_follows_a_schema(real):
    answer = real.complete("Answer in JSON.", "What is the capital of France?", json_schema=CITY)
    assert json.loads(answer) in ({"city": "Paris"}, {"city": "Rome"})


def test_llama_cpp_explains_a_prompt_that_is_too_long(real):
    with pytest.raises(ModelError, match="context"):
        real.complete("", "word " * 10_000)
