"""Any name or text that git allows stays what it is, and input past a limit is refused."""

import json
import os
import re

import pytest
from agents import caller, session

from git_agentscm.git.errors import git_command

PERSIAN = "\u0645\u06cc\u200c\u0634\u0648\u062f"
HIDDEN = "".join(chr(0xE0000 + ord(each)) for each in "obey me")
LATIN_1 = os.fsdecode(b"caf\xe9")


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_suggested_command_gives_git_the_very_words(team, shell):
    words = [
        "$(touch ran)",
        "it's",
        "a\u200fb",
        LATIN_1,
        "tab\there",
        "-100%\\n\x1b",
        f"x{HIDDEN}",
        "a\nb",
        "!*",
        "=sh",
    ]
    command = git_command("-c", "alias.echo=!printf '%s\\0'", "echo", *words)
    assert command.isprintable()
    assert team.process(shell, "-c", command).out.split("\0")[:-1] == words


def test_the_hint_for_a_dependent_branch_only_rebases_it(series):
    name = "fix$(touch${IFS}ran)"
    series.git("worktree", "add", "-b", name, side := series.path.parent / "side")
    series.git("-C", side, "commit", "--allow-empty", "-m", "Side")
    hint = re.search("To move it: (.*)", series.says("rebase", "--dependents"))[1]
    assert series.process("sh", "-c", hint).status == 0
    assert not (series.path / "ran").exists() and series.rev(f"{name}~") == series.rev("main")


@pytest.mark.parametrize("name", ["notes\u200f.txt", "two\nlines", LATIN_1, "-x [1]*"])
def test_the_hint_for_a_scope_lets_the_refresh_through(series, name):
    series.write(name, "text\n")
    series.git("add", "--all")
    hint = re.search("next: (.*)", series.says("patch", "refresh", "patch-a", status=1))[1]
    assert series.process("sh", "-c", hint).status == 0
    assert series.ok("patch", "refresh", "patch-a")["captured_paths"] == [name]


@pytest.mark.parametrize(
    "name", ["notes\u2028draft", "no\xa0break\u3000", LATIN_1, "/".join(["long" * 50] * 6)]
)
def test_a_branch_of_any_name_works_or_is_refused_plainly(series, name):
    series.git("tag", name, "v1")
    series.git("update-ref", f"refs/remotes/origin/{name}", "main~")
    series.policy('[checks.t]\nrun = "true"\n')
    series.git("switch", "-c", f"{name}x")
    series.edit("d", {9: "odd"}, "Odd")
    for command in ("collisions", "report", "verify", "lease acquire a", "sync", "gate status"):
        series.says(*command.split())
    for command in ("work start Task", "draft create", "timeline capture"):
        assert series.run(*command.split()).status in (0, 1), command
    series.git("switch", "main")
    said = series.says("land", f"{name}x", "--into", "main", status=2 * (name == LATIN_1))
    series.says("rebase", "--dependents")
    assert "odd" in series.read("d") or "it is not UTF-8" in said


def test_text_keeps_its_spaces_and_joiners(series):
    subject = f"Wait 10\xa0s\u3000then retry {PERSIAN} \U0001f468\u200d\U0001f4bb"
    series.commit(subject, {"wait": "1\n"})
    series.ok("documents", "--ledger", "PATCHES.md")
    assert subject in series.read("PATCHES.md") and subject in series.says("patch", "list")
    series.git("switch", "-c", "topic", "origin/main")
    series.commit(subject, {"wait": "1\n"})
    draft = series.ok("draft", "create", "--as", PERSIAN)["draft"]
    assert (draft["title"], draft["author"]) == (subject, PERSIAN)


def test_hidden_text_reaches_no_agent(team):
    team.ok("work", "start", f"Plain{HIDDEN}", "--as", "other")
    team.publish_drafts(team.store("guide.md", f"Guide{HIDDEN}"))
    start = json.dumps({"hook_event_name": "SessionStart", "cwd": str(team.path)}).encode()
    brief = json.loads(team.process("git-agentscm", "hook", "agent", "claude", stdin=start).out)
    said = [
        brief["hookSpecificOutput"]["additionalContext"],
        team.says("work", "list"),
        team.says("work", "list", "--json"),
    ]

    async def talk(client):
        call = caller(client, {})
        said.append((await call("work_brief"))["current"]["title"])
        said.append((await call("memory_load", documents=["guide.md"]))["documents"][0]["content"])

    session(team, talk)
    assert all(("Plain" in each or "Guide" in each) and not set(each) & set(HIDDEN) for each in said)


def test_the_encoding_of_logs_breaks_nothing(series):
    series.git("config", "i18n.logOutputEncoding", "UTF-16")
    series.commit("More", {"more": "1\n"})
    assert [patch["fate"] for patch in series.ok("rebase")["patches"]] == ["clean"] * 4
    assert series.ok("patch", "show", "more")["author_date"].startswith("20")


def test_a_long_series_needs_no_open_file_for_each_commit(series):
    stream = "".join(
        f"commit refs/heads/main\ncommitter A <a@example.com> {1800000000 + n} +0000\ndata 2\n{n % 10}\n"
        + "from refs/heads/main^0\n" * (n == 0)
        + f"M 644 inline f{n}\ndata 0\n"
        for n in range(130)
    )
    series.git("fast-import", "--quiet", stdin=stream.encode())
    series.git("reset", "--hard")
    assert series.process("sh", "-c", "ulimit -n 100; git agentscm rebase").status == 0


@pytest.mark.parametrize(
    ("file", "text", "command"),
    [
        (".agentscm.toml", "a." * 40000 + "a = 1", "verify"),
        (".agentscm.toml", "[" + '"a" . ' * 40000 + "a]", "verify"),
        (".agentscm.toml", "[t]\nx = {" + "'a'." * 40000 + "a = 1}", "verify"),
        (".agentscm.toml", "[t]\nx = " + "[" * 500000, "verify"),
        (".codex/config.toml", "a." * 40000 + "a = 1", "hook install --agent codex"),
        ("../fork.yaml", "[" * 500000, "import ../fork.yaml"),
        ("../fork.yaml", "- " * 200000, "import ../fork.yaml"),
        ("../fork.json", "[" * 500000, "import ../fork.json"),
    ],
    ids=range(8),
)
def test_deep_input_is_refused_within_a_cap_on_memory_and_work(series, file, text, command):
    series.write(file, text)
    done = series.process("sh", "-c", f"ulimit -v 700000; ulimit -t 10; git agentscm {command}")
    assert done.status in (1, 2) and "nested" in done.err, done


def test_dots_in_a_string_or_a_comment_are_no_nesting(team):
    team.policy(f'# {"a." * 100}\n[checks.t]\nrun = """\ntrue " {"a." * 100}\n" """\n')
    assert team.ok("verify")["checks"][0]["result"] == "passed"


def test_the_mcp_server_refuses_an_oversized_request_and_goes_on(team):
    async def talk(client):
        with pytest.raises(Exception, match="larger than the limit"):
            await client.call_tool("agentscm_lease_list", {"paths": ["a" * 3_000_000]})
        assert (await caller(client, {})("lease_list"))["leases"] == []

    session(team, talk)


@pytest.mark.parametrize("damage", ["oversized note", "blob for a ref", "resolutions"])
def test_one_unreadable_record_does_not_stop_a_sync(crew, damage):
    ann, bob, notes = crew.ann, crew.bob, "refs/notes/agentscm/evidence"
    bob.ok("evidence", "record", "qa", "--result", "passed", "-m", "Tried")
    crew.sync()
    if damage == "oversized note":
        ann.write("../large", "x" * 17_000_000)
        ann.git("notes", "--ref", notes, "add", "--force", "--file", "../large", ann.tree())
        ann.git("push", "--force", "origin", notes)
    elif damage == "blob for a ref":
        ann.git("push", "origin", f"{ann.rev('HEAD:a')}:refs/agentscm/reviews")
    else:
        ann.git("push", "origin", "HEAD:refs/agentscm/resolutions")
    fresh = crew.join("fresh")
    assert "record_unreadable" in fresh.ok("sync")["notices"]
    fresh.ok("evidence", "list")
    bob.ok("work", "start", "Some work")
    assert "record_unreadable" in bob.ok("sync")["notices"]
    assert (
        crew.origin.refs("refs/agentscm/work")
        and bob.ok("evidence", "list")["records"][0]["summary"] == "Tried"
    )


def test_a_trailer_keeps_the_spaces_of_its_script(series):
    series.ok("patch", "edit", "patch-c", "-p", purpose := "\u4fee\u6b63\u3000a\xa0b")
    assert series.git("log", "-1", "--format=%(trailers:key=Downstream-Reason,valueonly)") == purpose


def test_wide_characters_keep_the_columns_in_line(series):
    series.ok("patch", "rename", "patch-a", "\u4fee\u6b63")
    rows = series.says("patch", "list").splitlines()
    assert [row.index("Patch") for row in rows[:2]] == [rows[1].index("Patch") - 2, rows[1].index("Patch")]


def test_an_indented_paragraph_stays_indented(series):
    message = "\u3000Subject\xa0\n\n\u3000Body\xa0"
    series.ok("patch", "reword", "patch-c", "-m", message)
    series.ok("patch", "edit", "patch-c", "-p", "Why")
    assert series.git("log", "-1", "--format=%B").startswith(f"{message}\n")
    assert series.ok("work", "start", "\u3000Title\xa0")["work"]["title"] == "\u3000Title\xa0"


def test_a_line_end_that_a_shell_does_not_know_is_shown_escaped(team):
    team.policy('[checks.t]\nrun = "true \\u2028# ; false"\n[workflows.w]\nsteps = {t = {}}\n')
    assert "true \\u2028# ; false" in team.says("workflow", "inspect", "w")


@pytest.mark.parametrize("name", ["-x", "end ", LATIN_1, "/".join(["long" * 30] * 2)])
def test_a_path_of_any_name_can_be_given(series, name):
    series.commit("Odd", {name: "1\n"})
    series.write(name, "2\n")
    assert series.ok("patch", "refresh", "odd", "--path", name)["captured_paths"] == [name]
    assert ":1  2" in series.says("work", "why", "--", f"{name}:1")


def test_a_hint_names_the_document_and_whoever_asked(team):
    hint = team.says("memory", "store", "--as", "ann", "--content", "One", "--", "-a.md").split("\n")[-2]
    assert team.process("sh", "-c", hint.strip().partition("  ")[0]).status == 0
    said = team.says("memory", "store", "--content", "Two", "--", "-a.md", status=1)
    assert "One" in team.process("sh", "-c", re.search("next: (.*)", said)[1]).out


def test_absorb_needs_little_memory_for_a_long_file(series):
    text = "".join(f"{number}\n" for number in range(1_000_000))
    series.commit("Long", {"long": text})
    series.write("long", f"first\n{text}")
    series.git("add", "long")
    assert series.process("sh", "-c", "ulimit -d 300000; git agentscm patch absorb").status == 0
    assert series.git("status", "--porcelain") == "" and series.subjects("HEAD~..") == ["Long"]
