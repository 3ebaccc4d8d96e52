"""Every secret here is invented, and built from parts so that scanners do not take it for a real one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile.language.secrets import MASK, mask, mask_value

BODY = "q7Rw2Zk9Lm4Xc8Vb1Nt6Hy3Jd5Fg0PsAeUiO"
PREFIXES = ["sk-", "sk-ant-api03-", "sk-proj-", "sk_live_", "ghp_", "github_pat_", "glpat-", "xoxb-", "AIza", "hf_"]
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----"


@pytest.mark.parametrize(
    "secret",
    [
        *(prefix + BODY for prefix in PREFIXES),
        "AKIA" + "Q7RW2ZK9LM4XC8VB",
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
        f"{PEM}\nProc-Type: 4,ENCRYPTED\n{BODY}\nab==\n{PEM.replace('BEGIN', 'END')}",
        f"{PEM}\n{BODY}\n{BODY}",
    ],
)
def test_a_key_is_known_by_its_shape(secret):
    assert mask(f"use {secret} for now") == f"use {MASK} for now"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("postgres://ada:{}@db.example/app", "p@ss:w0rd"),
        ("redis://:{}@cache:6379", "plum"),
        ("export DB_PASSWORD={} && run", "plum"),
        ("DB_PASS={}", "a&b,c"),
        ("db:\n  password: {}\n  port: 5", "plumtree"),
        ('{{"password": "{}", "user": "ada"}}', "correct horse"),
        ('{{\\"api_key\\": \\"{}\\"}}', BODY),
        ("the wifi password is {}.", "Tr0ub4dor"),
        ("AWS_SECRET_ACCESS_KEY = {}", "wJal/" + BODY),
        ("CLIENT_SECRET={}", "plumsandpears"),
        ("GET /a?token={}&page=2", BODY),
        ("Server=a;Pwd={};Database=b", "plum"),
        ("api key: {}", "0f8fad5b-d9cb-469f-a165-70867728950e"),
        ("Authorization: Bearer {}", BODY),
        ("Authorization: Basic {}", "YWRhOnBsdW0="),
        ("curl -u ada:{} https://example.org", "plum"),
        ("login --password {} --verbose", "plum42"),
        ("https://hooks.slack.com/services/{}", "T01/B02/" + BODY),
    ],
)
def test_a_secret_is_known_by_its_setting(template, secret):
    assert mask(template.format(secret)) == template.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "Reverted 9fceb02d0ae598e95dc970b74767f19372d61af8, see INC-113 and LEDGER_DB_POOL_MAX=40",
        "request 0f8fad5b-d9cb-469f-a165-70867728950e failed",
        "max_tokens=4096, token: 512, token_limit=100000000",
        "The secret is patience. The password was reset yesterday. Forgot password: click the link.",
        "we keep the secret: token-vault has it, and the token is short-lived",
        "API_KEY=$API_KEY password=<your password> token=${TOKEN} api_key=your-api-key-here secret=********",
        'password = os.environ["DB_PASSWORD"]; token = lexer.next_token()',
        "def login(password: str, token: Optional[str] = None)",
        "postgres://ada:${PASSWORD}@db and http://host:8080?to=a@b.example and git@host:a/b.git",
        "the task-queue-worker-deployment-2024 uses sk-learn-for-the-model-fitting",
        "PWD=/home/ada, bypass=on, the bearer responsibilities",
        f"a key file starts with {PEM} as a rule",
    ],
)
def test_ordinary_text_is_untouched(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a <private>b</private> c", "a c"),
        ("a <PRIVATE>b\n<private>c</private> d</Private> e", "a e"),
        ("a <private>b and all the rest", "a"),
        ("<private>b</private>", ""),
        ("a </private> b", "a </private> b"),
    ],
)
def test_private_spans_are_removed(text, words):
    assert " ".join(mask(text).split()) == words


def test_nested_data_is_masked_by_content_and_by_name():
    data = {"password": 1234, "env": [{"GITHUB_TOKEN": BODY, "note": "ghp_" + BODY}], "max_tokens": 9, "token": "the"}
    assert mask_value(data) == {
        "password": MASK,
        "env": [{"GITHUB_TOKEN": MASK, "note": MASK}],
        "max_tokens": 9,
        "token": "the",
    }


PIECES = ["password", "token", "=", ": ", '"', " ", "\n", "<private>", "</private>", "<pri", "vate>", "sk-", BODY]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "://", "a:", "@b", "Bearer ", PEM, "&", "."])).map("".join))
def test_masking_twice_changes_nothing(text):
    assert mask(mask(text)) == mask(text)
