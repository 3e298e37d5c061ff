"""No free text takes a secret to a remote. Every secret here is made up."""

import pytest

from git_agentscm.core.secrets import scrubbed

TOKEN = "ghp_" + "a1B2" * 9


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Use {}.", TOKEN),
        ("git clone https://{}@example.com/a.git", "glpat-" + "a1-B_" * 4),
        ("id {} there", "AKIA" + "ABCD" * 4),
        ("{}", "SG." + "a1" * 11 + "." + "b" * 43),
        ("with {}, then", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"),
        ("with {}", "sk-ant-api03-" + "a1B2" * 9),
        ("with {}", "github_pat_" + "a1B2" * 9),
        ("with {}", "xoxb-1234567890-1234567890-" + "a1B2" * 6),
        ("a\n{}\nb", "-----BEGIN RSA PRIVATE KEY-----\nabcd\n-----END RSA PRIVATE KEY-----"),
        ("DB_PASSWORD={} make test", "swordfish"),
        ("AWS_SECRET_ACCESS_KEY={} make", "/aB3" * 10),
        ("Server=db;Uid=app;Pwd={};Port=5", "madeup22"),
        ("PASSWORD    = '{}'", "correct horse"),
        ('{{\\"apiKey\\": \\"{}\\"}}', "topsecret"),
        ("db:\n  password: {}\n", "swordfish"),
        ("The password is {}.", "madeup22"),
        ("client_secret: {}", "swordfish"),
        ("Set password = {} there", "swordfish"),
        ('password="{}" user=""', "it's"),
        ("PASS={0} STRIPE_KEY={0} make", "made(up)22"),
        ("<password>{}</password>", "swordfish"),
        ("redis://:{}@db/0", "p@ss!word"),
        ("https://example.com/?access_token={}&page=2", "madeup22"),
        ("deploy --api-token {} --now", "madeup22"),
        ("curl -s -u ann:{} example.com", "swordfish"),
        ("curl -H 'Authorization: Bearer {}'", "madeup22"),
        ("mysql -u ann -p{} db", "swordfish"),
        ("curl -H 'Cookie: {}' example.com", "session=madeup22; theme=dark"),
        ("https://example.com/a.zip?sp=r&sig={}&se=2030", "bWFkZSB1cA%3D"),
        ("PGPASSWORD={} psql", "s3cr"),
        ("It printed {}", "from the environment"),
    ],
)
def test_a_secret_goes_and_the_rest_stays(text, secret):
    environment = {"DEPLOY_TOKEN": "from the environment"}
    assert scrubbed(text.format(secret), environment) == text.format("[secret]")
    assert scrubbed(text.format("[secret]"), environment) == text.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "The token is expired, and the password: required. Fix basic internationalization.",
        "Reverts 9bc6ca2f0e1d4c3b8a7f6e5d4c3b2a1908f7e6d5 and 01a2cc97-b285-7232-9cb9-7c7418f87597",
        "See src/secrets.py:120 and tests/test_token_refresh_after_expiry.py::test_token_2 in /home/ann/app",
        "Use `token = fetch_token(url)`, or pass password=self.password and token=access_token",
        'Set token = reply.value and password="" when user="ann"',
        "TOKEN=$CI_TOKEN PWD=/Users/ann make max_tokens=100000 tokenizer='gpt2-large'",
        "Build with first_pass=enabled, and the cookie: none",
        "ssh://git@example.com:2222/a.git at 93.184.216.34, with --token instead",
    ],
)
def test_prose_code_ids_and_paths_stay(text):
    assert scrubbed(text, {"PWD": "/home/ann/app"}) == text


def test_no_command_takes_one_to_the_remote(crew):
    ann, said = crew.ann, f"Use {TOKEN}"
    ann.git("switch", "-c", "topic")
    ann.commit("Topic", {"new": "x\n"})
    ann.ok("work", "start", said, "--intent", said, "--issue", said)
    ann.ok("work", "checkpoint", "--ran", said, "--blocker", said, "--decision", said, "--ref", said)
    ann.ok("evidence", "record", "test", "--result", "passed", "-m", said)
    ann.ok("lease", "acquire", "new", "-m", said, "--remote", "origin")
    ann.ok("propose", "-t", said, "-m", said)
    ann.ok("review", "comment", "-m", said)
    assert "[secret]" in ann.run("inbox", "send", "bob", said).out
    crew.sync()
    assert crew.origin.holds("Use [secret]") and not crew.origin.holds(TOKEN) and not ann.holds(TOKEN)
    assert crew.bob.ok("work", "list")["items"][0]["title"] == "Use [secret]"
