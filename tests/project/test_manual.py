"""The manual's examples: the guides' are run, and every other must at least be understood."""

import re
import shlex
from itertools import pairwise

import click
import pytest
from world import ROOT, numbered

from git_agentscm.interfaces.cli.groups import PROGRAM
from git_agentscm.interfaces.cli.root import root

PAGES = [ROOT / "README.md", *sorted((ROOT / "man").glob("*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```sh\n(.*?)^```", (ROOT / "man" / page).read_text())


def run(repo, *scripts):
    done = repo.process("bash", "-e", "-o", "pipefail", "-c", "\n".join(scripts))
    assert done.status == 0, done.out[-1500:] + done.err
    return done.out


@pytest.mark.slow
def test_the_fork_maintainers_guide(fork):
    fork.git("remote", "remove", "upstream")
    fork.commit("Fix timeout", {"src/timeout.c": numbered()})
    fork.upstream.edit("a", {3: "upstream"}, "Release")
    fork.upstream.git("tag", "v2.1")
    fork.policy('[checks.test]\nrun = "true"')
    # The morning's two need a forge, and test_nights.py does what they say.
    once, _, _, release, why, change, mechanical = blocks("guide.md")
    edit = "echo fixed oldname > src/timeout.c"
    run(fork, once.replace("URL", str(fork.upstream.path)), why, edit, change, mechanical, release)
    assert fork.names() == ["fix-timeout", "set-the-policy", "our-name"]
    assert (fork.origin.rev("main~3"), fork.origin.git("show", "main:src/timeout.c")) == (
        fork.rev("v2.1"),
        "fixed newname",
    )


@pytest.mark.slow
def test_the_guide_for_agents(crew):
    crew.ann.commit("Test", {"test.sh": "true", "src/main.c": ""})
    agent = "if grep -q Document; then echo cached >NEWS; else echo 'int cache;' >src/cache.c; fi"
    crew.ann.git("config", "agentscm.agent.claude.command", agent)
    once, tasks, start, review, afterwards = blocks("agents.md")
    agents = f"{start.partition('#')[0]} >../said 2>&1 & agents=$!; trap 'kill $agents || true' EXIT"
    wait = "until git agentscm review diff cache; do kill -0 $agents; sleep 0.5; done\n"
    reviews = ((wait + review).replace("cache", branch) for branch in ("cache", "docs"))
    run(crew.ann, once, tasks, agents, *reviews, "wait $agents", afterwards)
    landed = [crew.origin.git("show", f"main:{name}") for name in ("src/cache.c", "NEWS")]
    assert (landed, crew.ann.holders()) == (["int cache;", "cached"], {})


def test_the_guide_to_reviews(crew):
    crew.ann.branch("topic", a={3: "topic"})
    author, reviewer = blocks("reviews.md")[0].split("\n\n")
    run(crew.ann, "git switch topic", author)
    run(crew.bob, reviewer)
    assert crew.origin.tree("main") == crew.ann.tree("topic")


@pytest.mark.slow
def test_the_guides_to_the_memory_and_the_protocol(series):
    series.write("notes.md", "Rollback checks, in old words.\n")
    digest = "$(sha256sum notes.md | cut -c-64)"
    publish = (
        "git agentscm review create; git agentscm review show --as bob; git agentscm review merge --as bob\n"
    )
    run(
        series,
        blocks("memory.md")[0]
        .replace("HASH", digest)
        .replace("git agentscm draft", publish + "git agentscm draft"),
    )
    assert series.read(".guidance/ops/deploys.md") == "Rollback checks, in new words.\n"
    series.upstream.git("tag", "v2.55.0")
    assert '"rebase_plan"' in run(series, *blocks("protocol.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_and_link_exists(page):
    text = page.read_text()
    for line in re.findall(
        r"(?m)^git agentscm ((?:.*\\\n)*.*)", "\n".join(re.findall(r"(?ms)^```sh\n(.*?)^```", text))
    ):
        words = shlex.split(re.split(r" (?:&&|\||>) |; ", line.replace("\\\n", ""))[0], comments=True)
        ctx = root.make_context(PROGRAM, words[:1])
        while isinstance(ctx.command, click.Group):
            name, command, words = ctx.command.resolve_command(ctx, words)
            ctx = command.make_context(name, words[:1] if isinstance(command, click.Group) else words, ctx)
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text):
        file = page.parent / target if target else page
        headings = re.findall(r"(?m)^#+ (.*)", file.read_text()) if anchor else []
        assert file.exists() and anchor in (
            "",
            *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings),
        )
    assert page == PAGES[0] or f"(man/{page.name})" in PAGES[0].read_text()


def test_the_first_help_fits_one_screen_and_the_rest_is_one_step_away(team):
    rows = team.says("-h").splitlines()
    assert len(rows) <= 24 and max(map(len, rows)) <= 80
    first = [word for above, row in pairwise(rows) if above.endswith(":") for word in row.split()]
    assert len(first) == 20 and team.says("help").splitlines() == rows
    every = re.findall(r"^  ([a-z-]+)  +[A-Z]", team.says("help", "--all"), re.M)
    assert every[:20] == first and sorted(every) == sorted(root.summaries())
    for words in (["work"], ["patch"], ["review"], ["work", "start"]):
        assert team.says("help", *words) == team.says(*words, "-h")
    assert "Did you mean work?" in team.says("help", "wrok", status=2)
