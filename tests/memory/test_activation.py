"""Sections for a task, by words and by meaning."""

import http.server
import os
import statistics
import threading

import pytest
from guidance import HELD_OUT, QUESTIONS, TEXTS, stream

from git_agentscm.memory import sections

MODELS = os.environ.get("AGENTSCM_TEST_MODELS")


@pytest.fixture
def guided(team):
    team.git("fast-import", stdin=stream(TEXTS).encode())
    return team


def actions(result):
    return {each["heading"]: each["action"] for each in result["sections"]}


def test_a_section_is_sent_once_and_again_when_it_has_changed(guided):
    first = guided.ok("memory", "activate", "rollback")
    assert actions(first) == {"Rollback": "add", "Rollback > Before you begin": "add"}
    assert first["ranker"] == "bm25"
    assert "\n\n".join(each["content"] for each in first["sections"]) + "\n" == TEXTS["ops/rollback.md"]
    again = guided.ok("memory", "activate", "rollback", "--state", first["next_state"], "--budget", "1")
    assert {(each["action"], each["content"]) for each in again["sections"]} == {("reuse", None)}

    guided.replace("ops/rollback.md", "make rollback", "make revert")
    changed = guided.ok("memory", "activate", "rollback", "--state", again["next_state"])
    assert actions(changed) == {"Rollback": "replace", "Rollback > Before you begin": "reuse"}
    guided.replace("ops/rollback.md", "Before you begin", "First")
    other = guided.ok("memory", "activate", "vault", "--state", changed["next_state"])
    assert other["removed"] == [first["sections"][1]["section_id"]]
    guided.fails("invalid_request", "memory", "activate", "vault", "--state", "nonsense")


def test_what_does_not_fit_the_budget_is_counted_and_comes_later(guided):
    small = guided.ok("memory", "activate", "rollback", "--budget", "90")
    assert (actions(small), small["omitted"]) == ({"Rollback": "add"}, 1)
    rest = guided.ok("memory", "activate", "rollback", "--state", small["next_state"])
    assert list(actions(rest).values()) == ["reuse", "add"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_headings_of_both_kinds_count_and_those_in_code_do_not(ending):
    text = "\ufeffIntro\n\nTop\n===\n\n## Empty\n### Deep ##\n```sh\n# no heading\n```\n# Next\nWords\n"
    found = sections.of(text.replace("\n", ending).encode())
    assert [(each.heading, each.line) for each in found] == [("", 0), ("Top > Empty > Deep", 6), ("Next", 10)]


def test_front_matter_gives_a_title_and_is_no_section():
    text = b'---\r\ntitle: "Bus"\r\n# owner: ops\r\n---\r\nShip.\r\n\r\n## Steps\r\nGo.\r\n'
    assert sections.title(text) == "Bus"
    assert [(each.heading, each.line) for each in sections.of(text)] == [("Bus", 4), ("Bus > Steps", 6)]


def test_a_long_section_is_cut_between_paragraphs_and_loses_no_word():
    text = "# Long\n" + "".join(f"{'word ' * 100}{number}\n\n" for number in range(9)) + "x" * 6000
    found = sections.of(text.encode())
    assert max(len(each.text) for each in found) <= 2400 and found[0].text.endswith("word 1")
    assert "".join("".join(each.text for each in found).split()) == "".join(text.split())


def test_a_model_that_is_gone_leaves_the_words(guided):
    guided.git("config", "agentscm.memoryModel", "/nowhere")
    found = guided.ok("memory", "search", "vault")
    assert (found["ranker"], found["items"][0]["path"]) == ("bm25", "security/secrets.md")
    assert "memory index" in found["notices"]["extra_missing"]["message"]
    guided.fails("precondition_failed", "memory", "index", "--model", ".")


@pytest.mark.skipif(not MODELS, reason="needs AGENTSCM_TEST_MODELS, a folder to download the model into")
@pytest.mark.slow
def test_the_real_model_finds_by_meaning(guided, monkeypatch):
    def is_right(question, path):
        found = guided.call("memory.activate", text=question)["sections"]
        return path in list(dict.fromkeys(each["path"] for each in found))[:2]

    assert "ops/rollback.md" not in str(guided.ok("memory", "search", "undo bad deploy"))
    done = guided.process("git-agentscm", "memory", "index", "--json", env={"HF_HOME": MODELS})
    assert (done.status, done.err) == (0, ""), done
    found = guided.ok("memory", "search", "undo a bad deploy")
    assert (found["ranker"], found["items"][0]["path"]) == ("hybrid", "ops/rollback.md")
    assert not found["items"][0]["has_words"] and not guided.ok("memory", "search", '"bad deploy"')["items"]
    assert statistics.mean(is_right(*pair) for pair in (QUESTIONS | HELD_OUT).items()) >= 0.85
    guided.store("pets.md", "# Dogs\nPuppies are welcome in the office.\n")
    assert guided.ok("memory", "activate", "may I bring my poodle")["sections"][0]["path"] == "pets.md"


def test_a_hub_that_answers_with_garbage_is_named(team, tmp_path):
    class Hub(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            said = {
                "Content-Length": "4",
                "Content-Encoding": "gzip",
                "ETag": '"a"',
                "X-Repo-Commit": "1" * 40,
            }
            for name, value in said.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"junk" if self.command == "GET" else b"")

        do_HEAD = do_GET

    pytest.importorskip("huggingface_hub")
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path),
            "no_proxy": "*",
        }
        done = team.process("git-agentscm", "memory", "index", env=env)
        hub.shutdown()
    assert done.status == 1 and "could not be downloaded" in done.err
