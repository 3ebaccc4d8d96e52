"""Every secret here is invented, and built from parts so that scanners do not take it for a real one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from manual import PAGES, name_of

from erstwhile.language.private import HELD_BACK, held_back_notice, without_private
from erstwhile.language.secrets import MASK, mask, mask_value

BODY = "q7Rw2Zk9Lm4Xc8Vb1Nt6Hy3Jd5Fg0PsAeUiO"
PREFIXES = ["sk-", "sk-ant-api03-", "sk-proj-", "sk_live_", "ghp_", "github_pat_", "glpat-", "xoxb-", "AIza", "hf_"]
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----"


@pytest.mark.parametrize(
    "secret",
    [
        *(prefix + BODY for prefix in PREFIXES),
        "erst_" + "0a1b2c" * 8,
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
        # Passwords that look like code or like placeholders
        ("ADMIN_PASSWORD={} ./start", "Autumn(1999)#"),
        ("password={})", "Autumn(1999"),
        ("password: {}", "pl4mtr3e[7]"),
        ("db_password={}", "purple.monkey.dishwasher"),
        ("password={}", "<k4Tz!9w>"),
        ("password = N'{}'", "it\\'s mine"),
        ("passphrase: {}", "amber kettle sings loudly"),
        ("amqp://ada:{}@queue/orders", "ab/c9/d"),
        # Names and values set apart
        ("smtp:\n  password: >-\n    {}\n  port: 25", "Plum7731"),
        ("<db><dbPassword>{}</dbPassword></db>", "plumtree"),
        ("<key>Password</key>\n<string>{}</string>", "plumtree"),
        ("- name: SMTP_PASSWORD\n  value: {}\n- name: PORT", "plumtree"),
        ('<add key="ApiKey" value="{}" />', BODY),
        ('{{"value": "{}", "key": "db.password"}}', "plumtree"),
        ("define('DB_PASSWORD', '{}');", "Plum#7731"),
        ('const dbPass = "{}";', "Plum7731"),
        ("PASSWORD_STAGING={}", "Plum7731"),
        ("ENV ROOT_PASSWORD {}", "Plum7731"),
        ("MAPS_KEY={}", BODY),
        ("FACEBOOK_PAGE_TOKEN={}", BODY),
        ("async_token={}", BODY),
        ("db:\n  password:\n    {}\n  port: 5", "plumtree"),
        ('<property name="password">{}</property>', "Plum7731"),
        # Commands and statements
        ("mysqldump -h db -u ada -p{} shop", "plum"),
        ("sshpass -p '{}' ssh -p 22 ada@oven", "plum tree"),
        ("docker login -u ada -p {} hub.example", "plum"),
        ("redis-cli -h cache -a {} ping", "plum"),
        ("echo '{}' | sudo -S reboot", "plum"),
        ("CREATE USER 'ada'@'%' IDENTIFIED BY '{}';", "plum"),
        ("ALTER ROLE ada WITH PASSWORD '{}';", "plum"),
        ("db.example:5432:shop:ada:{}", "plum"),
        ("Cookie: theme=dark; sessionid={}", BODY),
        # Sentences
        ("The password for the oven's panel is {}, don't share it.", "Plum7731!"),
        ("I reset her password to {} today", "plum7731"),
        ("guest wifi pw: {}", "Plum&tree"),
        ('The password to the safe is "{}".', "amber kettle"),
        ("Use {} as the admin password.", "Plum7731"),
        ("Log in with ada / {}", "Plum7731"),
        ("Das Passwort lautet {}", "Plum7731"),
        ("密码是{}。", "Plum7731"),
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
        f"GET /loaves?page_token={BODY}&pageSize=5, nextPageToken: {BODY}, ContinuationToken={BODY}",
        f"verb=ListRecords&resumptionToken={BODY}",
        f"aws s3api list-objects --starting-token {BODY}",
        "if not password:\n    continue\nThe password page is LoginV2Form, and password reset failed: ERR4012x",
        f"password_hash={BODY} and password: $2b$12${BODY}",
        "password = request.form.password; login(password=argv[2]); password=getpass(); $password = $row['pw'];",
        "The password is hashed with argon2id, and the password bug is AUTH-1204. Password reset is in v2.14.1.",
        "The password for staging is in 1Password. The password check moved to auth_v2.py in 9fceb02d.",
        'The password error is "Invalid credentials". The tests pass: 14/14. The gate code is 4410.',
        "password:\n  minLength: 12\npassword:\n  type: string",
        "mysql -u ada -p shop; mysql -P3306; mkdir -p out; docker run -p 8080:80 mongo",
        "http://localhost:5173/@vite/client and https://registry.example:443/@ada/oven",
        "Run it with --password <password>, as in <password>${DB_PASSWORD}</password>",
    ],
)
def test_ordinary_text_is_untouched(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a <private>b</private> c", "a c"),
        ("a <PRIVATE>b\n<private>c</private> d</Private> e", "a e"),
        ("a <private>b and all the rest", f"a {HELD_BACK}"),
        ("<private>b and all the rest", ""),
        ("a <private>run `b` or\n```\nc\n```\n</private> d", "a d"),
        ("a <private>`</private>` ends it, b</private> c", "a c"),
        ("a <private>one ` b</private> c `d`", "a c `d`"),
        ("it`s <private>b</private> and that`s c", "it`s and that`s c"),
        ("`a` <private>b</private> `c`", "`a` `c`"),
        ("```\nnever closed <private>b</private> c", "``` never closed c"),
        ("Write `<private>` first: <private>b</private> c", "Write `<private>` first: c"),
        ("<private>b</private>", ""),
        ("a </private> b", "a </private> b"),
    ],
)
def test_private_spans_are_removed(text, words):
    assert " ".join(mask(text).split()) == words


@pytest.mark.parametrize(
    "text",
    [
        "Start with `<private>` and end with `</private>`. The oven is on.",
        "Write ``a `<private>` tag`` or `x = <private>y</private>`. The oven is on.",
        "The log says:\n\n```text\nuser: <private>\n```\n\nThe oven is on.",
        "- Like so:\n  ~~~~\n  <private>\n  ~~~\n  ~~~~\nThe oven is on.",
    ],
)
def test_a_tag_in_code_is_text(text):
    assert mask(text) == text


def test_only_an_unclosed_tag_gives_a_notice():
    assert "unclosed <private>" in held_back_notice(mask("The log prints <private> for names."))
    assert held_back_notice(mask("The log prints <private>Ada</private>")) is None


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_manual_can_be_remembered_whole(page):
    assert without_private(page.read_text("utf-8")) == page.read_text("utf-8")


def test_nested_data_is_masked_by_content_and_by_name():
    data = {"password": 1234, "env": [{"GITHUB_TOKEN": BODY, "note": "ghp_" + BODY}], "max_tokens": 9, "token": "the"}
    assert mask_value({"next_page_token": BODY}) == {"next_page_token": BODY}
    assert mask_value(data) == {
        "password": MASK,
        "env": [{"GITHUB_TOKEN": MASK, "note": MASK}],
        "max_tokens": 9,
        "token": "the",
    }


PIECES = ["password", "token", "=", ": ", '"', " ", "\n", "<private>", "</private>", "<pri", "vate>", "sk-", BODY]
PIECES += ["`", "\n```\n", " is ", "Plum7!", "mysql -p", "<password>", "</password>", "name=", " value=", "(", "/"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "://", "a:", "@b", "Bearer ", PEM, "&", "."])).map("".join))
def test_masking_twice_changes_nothing(text):
    assert mask(mask(text)) == mask(text)


def test_data_names_a_secret_by_a_name_beside_it_or_an_option_before_it():
    env = [{"name": "MAIL_PASSWORD", "value": "Qv7rrTm4"}, {"name": "MAIL_PORT", "value": "2525"}]
    assert [one["value"] for one in mask_value(env)] == ["[secret]", "2525"]
    command = ["mailer", "--password", "Qv7rrTm4", "--no-password", "--host", "relay9"]
    assert mask_value({"argv": command})["argv"] == [*command[:2], "[secret]", *command[3:]]


def test_a_key_that_only_looks_like_a_secrets_name_keeps_its_value():
    data = {
        **{"first_pass": "draft", "boarding_pass": "BA2490-14A", "editing_pass": 2, "pass": "second attempt"},
        **{"authorization": "pending", "design_token": "color-primary-500", "credentials": "board-certified"},
        **{"forgot_password": "clicked", "hasPassword": 1, "pwd": "/home/ada", "family_secret": "grandmas-recipe"},
    }
    assert mask_value([data, {"name": "first_pass", "value": "draft"}]) == [
        data,
        {"name": "first_pass", "value": "draft"},
    ]
    assert mask('{"first_pass": "draft"} and boarding pass: BA2490X').count(MASK) == 0


def test_a_secret_under_such_a_key_is_still_masked():
    data = {
        **{"db_pass": "plum", "OVEN_PASS": "plum", "oven_pass": "Plum7731", "password": "draft"},
        **{"authorization": "Basic YWRhOnBsdW0=", "design_token": BODY, "reset_password": "Plum7731!"},
        **{"client_secret": "plumsandpears", "new_password": "plum"},
    }
    assert mask_value(data) == dict.fromkeys(data, MASK)
