"""The maintainer's page has what `status`, `rebase -n` and `resolve` say."""

import os

from served import Page, serving
from world import Fork, numbered


def texts(client, address):
    return Page(client.get(address).text).texts


def test_any_release_is_forecast_with_the_lines_that_resolve_then_shows(series):
    series.upstream.git("tag", "v2")
    series.upstream.edit("a", {3: "<b>theirs"}, "Upstream a")
    series.upstream.edit("b", {4: "next door"}, "Upstream b")
    series.upstream.git("tag", "-a", "-m", "Three", "v3")
    series.git("fetch", "upstream")
    series.upstream.git("tag", "unfetched", "v2")
    series.change("c", {9: "private"})
    series.git("stash")
    before = series.everything()
    with serving(series) as client:
        page = Page(client.get("/series?branch=main").text)
        assert {f"./series?branch=main&onto={tag}" for tag in ("v2", "v3")} <= page.links
        for words in ("1 clean, 2 in conflict", "Upstream a", "<b>theirs", "suggestion: "):
            assert words in page.texts["forecast"]
        assert "(3 clean)" in texts(client, "/series?branch=main&onto=v2")["forecast"]
        assert "next door" in texts(client, "/patch?branch=main&name=patch-b&onto=v3")["fate"]
        for name in ("unfetched", "stash", "main", "v*", "..", "--all", "refs/heads/main", ":/Upstream"):
            reply = client.get("/series", params={"branch": "main", "onto": name})
            assert reply.status_code == 404 and "<form" in reply.text, name
        assert series.everything() == before

        foreseen = series.ok("series", "outlook", "--hunks")["conflicts"][series.patches()[0]["id"]]
        series.fails("operation_conflict", "rebase", "--onto", "v3")
        assert foreseen[0]["hunks"] == series.ok("resolve")["files"][0]["hunks"] != []
        stopped = texts(client, "/series?branch=main")["series"]
        assert "stopped at patch-a (1 of 3)" in stopped and "<b>theirs" in stopped and "--continue" in stopped

        series.ok("rebase", "--abort")
        series.ok("rebase", "--onto", "v3", "--resolve", "--set-aside")
        decisions = texts(client, "/series?branch=main")["decisions"]
        assert "guessed Patch b" in decisions and "waiting Patch a" in decisions


def test_a_topic_merge_that_will_conflict_is_a_concern_and_no_command_runs(tmp_path):
    fork = Fork(tmp_path)
    fork.git("switch", "-c", "topic")
    fork.commit("Topic", {"t": "t\n"})
    fork.git("switch", "main")
    fork.git("merge", "--no-ff", "--no-commit", "topic")
    fork.edit("c", {5: "in the merge"}, "Merge the topic")
    fork.ok("init")
    fork.ok("patch", "create", "made", "--run", f"echo 1 >>{tmp_path}/runs; echo x >made")
    fork.upstream.edit("c", {5: "theirs"}, "Upstream c")
    fork.git("fetch", "upstream")
    runs = (tmp_path / "runs").read_text()
    with serving(fork) as client:
        page = texts(client, "/series?branch=main")
        assert "makes made was not run" in texts(client, "/patch?branch=main&name=made")["fate"]
        fork.git("merge", "--no-commit", "-s", "ours", "upstream/main")
        assert "unfinished git merge" in texts(client, "/series?branch=main")["series"]
    assert "conflict the merge " in page["series"] and "makes made was not run" in page["series"]
    assert "in the merge" in page["forecast"] and "Upstream c" in page["forecast"]
    assert (tmp_path / "runs").read_text() == runs


def test_in_a_fork_that_merges_a_taken_patch_and_the_cause_of_a_conflict_are_named(series):
    series.upstream.edit("a", {3: "fork"}, "Take a")
    series.ok("rebase", "--merge")
    series.upstream.edit("b", {3: "theirs"}, "Upstream b")
    series.upstream.commit("Unrelated", {"e": numbered()})
    series.git("fetch", "upstream")
    with serving(series) as client:
        assert "upstreamed Patch a" in texts(client, "/series?branch=main")["patches"]
        fate = texts(client, "/patch?branch=main&name=patch-b")["fate"]
    assert "Upstream b" in fate and "theirs: upstream theirs" in fate and "Unrelated" not in fate


def test_a_fetch_counts_only_for_its_own_remote(series):
    def upstream():
        found = series.ok("series", "outlook")
        return found["status"]["upstream"]["fetched_at"], [each["word"] for each in found["concerns"]]

    series.upstream.commit("More", {"e": "1\n"})
    series.git("reflog", "expire", "--expire=all", "--all")
    series.git("fetch", "upstream", env={"GIT_COMMITTER_DATE": "1500000000 +0000"})
    os.utime(series.path / ".git/FETCH_HEAD", (1600000000, 1600000000))
    assert upstream() == ("2020-09-13T12:26:40Z", ["stale"])
    series.git("fetch", "origin")
    assert upstream() == ("2017-07-14T02:40:00Z", ["stale"])
    series.git("reflog", "expire", "--expire=all", "--all")
    assert upstream() == (None, ["stale"]) and "(time not known)" in series.says("status")
    series.upstream.git("commit", "--amend", "-m", "Rewritten")
    series.ok("rebase", "-n")
    assert upstream() == (None, ["stale"])  # What that saw is not what the forecast goes by.
    series.git("fetch", "upstream")
    assert upstream()[1] == [] and series.ok("source", "standing")["fetches"] == {"origin/main": None}
