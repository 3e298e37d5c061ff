"""The page of a change."""

import re
import shlex

from served import Page, serving

from git_agentscm.interfaces.page.diffs import PageDiffs

POLICY = """
[checks.ports]
run = "! cat *.port | sort | uniq -d | sed s/^/twice:/ | grep ."
[checks.lint]
run = "echo '<b>untidy'; false"
[checks.net]
run = "test -e $RUNS || { touch $RUNS; false; }"
[gates]
checks = ["ports"]
"""


def read(client, name, page="review"):
    while "still being read" in (reply := client.get(f"/{page}?id={name}")).text:
        pass
    assert reply.status_code == 200 and "could not be read" not in reply.text
    found = Page(reply.text)
    found.markup = reply.text
    found.is_green = "badge good" in reply.text.partition("</section>")[0]
    found.commands = re.findall(r'class="command">[^<]*<code>git agentscm ([^<]*)', reply.text)
    return found


def test_a_refusal_an_override_and_every_doubtful_check_are_shown(crew):
    crew.policy(POLICY)
    ann = crew.ann
    with ann.on("topic"):
        work = ann.ok("work", "start", "Listen", "--intent", "To be heard")["work"]["id"]
        ann.commit("Topic", {"b.port": "8080\n"})
        for name in ("lint", "net"):
            ann.fails("check_failed", "verify", name)
        ann.ok("verify", "net", "ports")
        review = ann.ok("propose")["review"]["review_id"]
    ann.commit("Other", {"a.port": "8080\n"})
    ann.git("push")
    ann.ok("review", "diff", review, "--as", "bob")
    ann.says("accept", review, "--as", "bob", status=1)
    ann.edit("a", {3: "later"}, "The target moves on")
    with serving(ann, "--public") as client:
        open_to_all = "".join(
            read(client, review).markup + client.get(path).text for path in ("/", "/activity")
        )
        assert "twice:8080" not in open_to_all and "untidy" not in open_to_all and "--output" in open_to_all
    with serving(ann) as client:
        page = read(client, review)
        assert page.texts["gates"] == read(client, work, "work").texts["gates"]
        assert "blocked" in page.texts["review"] and "accept" not in page.texts["review"]
        assert "To be heard" in page.texts["work"] and not page.is_green
        assert re.search("failed ports, in a refused landing.*twice:8080", page.texts["gates"])
        assert re.search(r"failed lint \(no gate\).*<b>untidy.*after 1 failure .flaky", page.texts["gates"])

        ann.ok("land", review, "--override", "Both may listen")
        page = read(client, work)
        assert re.search("landed.*origin lacks it.*ports: failed", page.texts["review"])
        assert re.search("ports, as it landed.*overridden by .*: Both may listen", page.texts["gates"])
        assert "git push origin main" in page.texts["review"]
        assert not page.is_green


def test_a_reviewer_finds_the_stack_what_is_new_and_a_command_that_lands_it(team):
    team.policy("[review]\napprovals = 1")
    with team.on("lower"):
        team.edit("a", {3: "seen before"}, "Lower")
        team.ok("propose", "--as", "ann")
        team.ok("review", "show", "--as", "bob")
        team.ok("review", "reject", "--as", "bob")
    with serving(team) as client:
        assert re.search("Rejected by ?bob.*with no message", read(client, "lower").texts["review"])
        with team.on("lower"):
            team.commit("More", {"big": "".join(f"row {n}\n" for n in range(6000)), "z é.py": "def f(): 1\n"})
            team.ok("propose", "--as", "ann")
        team.ok("review", "comment", "lower", "--path", "z é.py", "--line", "1", "-m", "Why f?")
        with team.on("upper", "lower"):
            team.edit("b", {3: "upper"}, "Upper")
            team.ok("propose", "--as", "ann")
        above = read(client, "upper").texts["review"]
        assert "Stacked on in review Lower" in above and "For the change below it: git agentscm" in above

        since, whole = read(client, "lower").markup.split('id="since"')[1].split('id="diff"')
        assert "row 5999" in since and "seen before" not in since and "seen before" in whole
        assert re.search(r"(?s)row 4\d<[^+]*<details><summary>595\d more lines.*row 5999", whole)
        assert re.search(r'(?s)"tk">def<[^\n]*\n<aside[^\n]*Why f\?', whole)
        page = read(client, "lower")
        assert re.search("created ann.*rejected bob.*updated ann", page.texts["revisions"])
        for command in page.commands:
            team.ok(*shlex.split(command), "--as", "cy")
        assert team.read("z é.py") and read(client, "lower").is_green

        team.git("merge", "--no-edit", "upper")
        page = read(client, "upper")
        assert "landed 0 approvals, of 1" in page.texts["review"] and not page.is_green and not page.commands
        assert team.ok("review", "show", "upper")["review"]["status"] == "merged"
        assert team.ok("review", "list")["items"] == []


def test_a_task_a_memory_draft_and_work_without_a_review_have_the_page(team):
    with team.on("topic"):
        work = team.ok("work", "start", "First")["work"]["id"]
        team.edit("a", {3: "unproposed"}, "Topic")
    task = team.ok("work", "add", "Second", "--after", work)["work"]["id"]
    draft = team.store("ops/a.md", "# Ops\nRoll back.\n")
    with serving(team) as client:
        assert "+Roll back." in read(client, draft).texts["file-1"]
        review = team.ok("review", "create", draft)["review"]["review_id"]
        assert "Roll back." in read(client, review).texts["file-1"]
        assert "Comes after working First" in read(client, task, "work").texts["work"]
        assert "+unproposed" in read(client, work, "work").texts["file-1"]
        team.ok("land", "topic")
        team.git("branch", "-D", "topic")
        page = read(client, work, "work")
        assert page.is_green and "+unproposed" in page.texts["file-1"]
        team.ok("work", "finish", task, "--abandon")
        assert "abandoned" in read(client, task).texts["review"]


def test_a_text_that_a_lexer_cannot_finish_stays_plain():
    endless = "a " * 500_000
    diff = f"diff --git a/a.java b/a.java\n@@ -0,0 +1 @@\n+{endless}\n"
    ((_, line),) = (file.lines for file in PageDiffs().files(diff, ""))
    assert (line.text, line.tokens) == (f"+{endless}", ())


def test_a_failure_on_uncommitted_work_is_not_hidden_by_a_later_pass(team):
    team.policy(POLICY)
    with team.on("topic"):
        team.ok("work", "start", "Topic")
        team.change("a", {3: "not committed"})
        team.fails("check_failed", "verify", "lint")
        team.ok("verify", "ports")
        (check,) = team.ok("work", "inspect")["checks"]
        assert (check["name"], check["state"], check["output"]) == ("lint", "failed", None)


def test_a_request_on_a_forge_is_on_the_page_of_its_branch(crew, forge_for):
    forge_for("github", crew.origin, crew.ann)
    crew.ann.branch("topic", a={3: "topic"})
    url = crew.ann.ok("pr", "create", "topic")["url"]
    with serving(crew.ann) as client:
        page = read(client, "topic")
        assert url in page.links and "open when it was read" in page.texts["review"]
