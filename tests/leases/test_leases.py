"""Leases in one repository, and across clones with a remote as the authority."""

import threading
import time
from datetime import datetime

import pytest
from running import finished
from templates import built_once
from world import Repo

REF = "refs/agentscm/leases"


def take(repo, holder, *words):
    return repo.ok("lease", "acquire", "--as", holder, *words)["leases"][0]


def race(jobs):
    return list(map(finished, [repo.race("lease", "acquire", *words) for repo, *words in jobs]))


@built_once
def clones(team):
    origin = team.clone("origin.git", "--bare")
    found = [origin.clone(name) for name in ("first", "second")]
    for clone in found:
        clone.git("config", "agentscm.leaseRemote", "origin")
    return origin, *found


def test_the_refused_learn_who_why_and_until_when(team):
    held = take(team, "ada", "a", "--ttl", "1h30m", "-m", "refactoring")
    assert datetime.fromisoformat(held["expires_at"]).timestamp() - time.time() == pytest.approx(5400, abs=30)
    error = team.fails("lease_held", "--as", "bob", "lease", "acquire", "a")
    assert error["details"]["leases"] == [
        {
            "holder": "ada",
            "paths": ["a"],
            "reason": "refactoring",
            "generation": 1,
            "expires_at": held["expires_at"],
        }
    ]
    said = team.says("lease", "acquire", "a", status=1)
    assert all(word in said for word in ("ada", "refactoring", held["expires_at"]))


def test_several_paths_are_taken_all_or_none(team):
    take(team, "ada", "b")
    team.fails("lease_held", "lease", "acquire", "a", "b", "c")
    assert team.holders() == {"b": "ada"}


@pytest.mark.parametrize(
    ("held", "wanted", "free"),
    [
        ("src/**", "src/x/y.py", False),
        ("src/x/y.py", "src/**", False),
        ("src/**", "src/x/**", False),
        ("**", "a", False),
        ("src/new", "src/new/file", False),
        ("caf\u00e9", "cafe\u0301", False),
        ("src/**", "src2/x", True),
        ("src/x.py", "src/x.pyc", True),
        ("a", "A", True),
    ],
)
def test_what_overlaps(team, held, wanted, free):
    take(team, "ada", held)
    assert (team.run("lease", "acquire", wanted).status == 0) == free


def test_letter_case_is_the_file_systems(team):
    team.git("config", "core.ignoreCase", "true")
    take(team, "ada", "Src/**")
    team.fails("lease_held", "lease", "acquire", "src/x")


def test_paths_are_given_from_the_current_folder_and_shown_from_the_root(team):
    team.write("src/deep/x", "")
    (team.path / "link").symlink_to("src")
    below = Repo(team.path / "src")
    given = ["deep", "./y", "../a", "new/", str(team.path / "b"), "../link/z", "[id].tsx"]
    expected = ["a", "b", "src/[id].tsx", "src/deep/**", "src/new/**", "src/y", "src/z"]
    assert take(below, "ada", *given)["paths"] == expected
    assert take(team, "ada", ".")["paths"] == ["**"]


@pytest.mark.parametrize(
    "words",
    [
        [],
        [""],
        ["../x"],
        [".git/config"],
        ["*.py"],
        ["a", "--force"],
        ["a", "--remote", "nowhere"],
        ["a", "--as", "x\u202e"],
    ]
    + [["a", "--ttl", ttl] for ttl in ("20", "0s", "31d", "-1m", "1m x", "")],
)
def test_bad_input_is_refused_and_writes_nothing(team, words):
    team.fails("invalid_request", "lease", "acquire", *words)
    assert team.refs(REF) == {}


def test_identity_is_the_option_then_the_variable_then_the_worktree(team, monkeypatch):
    other = team.worktree("other")
    team.ok("lease", "acquire", "a")
    other.fails("lease_held", "lease", "acquire", "a")
    monkeypatch.setenv("AGENTSCM_AGENT", "variable")
    other.ok("lease", "acquire", "b")
    take(other, "option", "c")
    assert {path: team.holders()[path] for path in "bc"} == {"b": "variable", "c": "option"}
    assert team.holders("--mine") == {"b": "variable"}


def test_an_expired_lease_is_free_and_its_generation_is_fenced_off(team):
    old = take(team, "ada", "a", "--ttl", "1s")
    time.sleep(2)
    assert team.holders() == {}
    team.fails("lease_lost", "lease", "renew", "--as", "ada")
    assert take(team, "ada", "a")["generation"] > old["generation"]
    team.fails("lease_lost", "lease", "release", "--as", "ada", "--generation", str(old["generation"]))
    assert team.holders() == {"a": "ada"}


def test_renewing_and_asking_again_keep_the_generation(team):
    first = take(team, "ada", "a", "b", "--ttl", "1m", "-m", "why")
    renewed = team.ok("lease", "renew", "--as", "ada", "a", "--ttl", "1h")["leases"][0]
    again = take(team, "ada", "b", "a", "--ttl", "2h")
    assert first["expires_at"] < renewed["expires_at"] < again["expires_at"]
    assert {(e["generation"], e["reason"], *e["paths"]) for e in (first, renewed, again)} == {
        (1, "why", "a", "b")
    }
    team.fails("lease_lost", "lease", "renew", "--as", "bob", "a")


def test_release_frees_only_ones_own_and_only_whole_entries(team):
    take(team, "ada", "a", "b", "src/**")
    team.fails("lease_held", "lease", "release", "--as", "bob", "a")
    assert team.ok("lease", "release", "--as", "bob")["leases"] == []
    team.fails("precondition_failed", "lease", "release", "--as", "ada", "src/x")
    team.ok("lease", "release", "--as", "ada", "a")
    assert set(team.holders()) == {"b", "src/**"}
    team.ok("lease", "release", "--as", "ada")
    assert take(team, "bob", "a")["generation"] == 2


def test_a_takeover_needs_a_reason_and_is_recorded_and_told_to_the_loser(team):
    take(team, "ada", "a", "b")
    assert take(team, "bob", "a", "--force", "-m", "ada crashed")["generation"] == 2
    assert team.holders() == {"a": "bob", "b": "ada"}
    assert "bob took over a" in team.fails("lease_lost", "lease", "renew", "--as", "ada", "a")["causes"][0]
    team.ok("lease", "release", "--as", "cy", "b", "--force", "-m", "tidying")
    events = team.ok("lease", "list", "--events")["events"]
    assert [(e["kind"], e["by"], e["previous_holder"], e["new_holder"], e["reason"]) for e in events] == [
        ("takeover", "bob", "ada", "bob", "ada crashed"),
        ("break", "cy", "ada", None, "tidying"),
    ]


def test_a_handoff_leaves_one_holder_with_a_new_generation(team):
    take(team, "ada", "a", "b")
    take(team, "ada", "a")
    team.fails("lease_lost", "lease", "handoff", "--as", "cy", "a", "--to", "bob")
    team.ok("lease", "handoff", "--as", "ada", "a", "--to", "bob", "--generation", "1")
    leases = team.ok("lease", "list")["leases"]
    assert [(e["holder"], e["paths"], e["generation"]) for e in leases] == [
        ("ada", ["b"], 1),
        ("bob", ["a"], 3),
    ]


def test_plans_and_lists_write_nothing(team):
    take(team, "ada", "a")
    before = team.everything()
    for words in (["acquire", "b"], ["renew", "--ttl", "1h"], ["release"], ["handoff", "--to", "bob"]):
        assert team.ok("lease", *words, "-n", "--as", "ada")["writes"] == [REF]
        assert team.says("lease", *words, "-n", "--as", "ada").startswith("Would")
    team.says("lease", "list")
    assert team.everything() == before


def test_the_refs_history_is_bounded_and_survives_gc(team):
    for number in range(20):
        take(team, f"agent{number}", "a", "--force", "-m", "mine")
    team.forget_the_unreachable()
    assert team.git("rev-list", "--count", REF) == "1"
    assert team.holders() == {"a": "agent19"}


def test_other_peoples_text_does_not_drive_the_terminal(team):
    take(team, "ada", "a", "-m", "\x1b[2Jgone\u202e")
    for said in (team.says("lease", "list"), team.says("lease", "acquire", "a", status=1)):
        assert "gone" in said
        assert not {"\x1b", "\u202e"} & set(said)


@pytest.mark.parametrize("across", [False, True], ids=["one repository", "two clones"])
def test_of_32_racing_processes_exactly_one_wins(team, clones, across):
    places = clones[1:] if across else [team, team.worktree("other")]
    answers = race((places[n % 2], "a", f"own{n}", "--as", f"agent{n}", "-m", f"task {n}") for n in range(32))
    (winner,) = [answer["result"]["leases"][0] for answer in answers if answer["status"] == "success"]
    errors = [answer["error"] for answer in answers if answer["status"] == "error"]
    assert [error for error in errors if error["code"] != "lease_held"] == []
    told = [error["details"]["leases"][0] for error in errors]
    facts = ("holder", "reason", "expires_at")
    assert [[each[fact] for fact in facts] for each in told] == [[winner[fact] for fact in facts]] * 31
    assert set(places[0].holders()) == set(winner["paths"])


@pytest.mark.parametrize("across", [False, True], ids=["one repository", "two clones"])
def test_racers_for_different_paths_all_win_with_different_generations(team, clones, across):
    places = clones[1:] if across else [team, team]
    answers = race((places[n % 2], f"own{n}", "--as", f"agent{n}") for n in range(12))
    assert sorted(answer["result"]["leases"][0]["generation"] for answer in answers) == list(range(1, 13))
    assert places[0].holders() == {f"own{n}": f"agent{n}" for n in range(12)}


def test_a_slow_writers_lock_on_the_server_is_waited_out(clones):
    origin, first, _ = clones
    origin.write("refs/agentscm/leases.lock", "")
    threading.Timer(1.5, (origin.path / "refs/agentscm/leases.lock").unlink).start()
    take(first, "ada", "a")
    assert origin.holders() == {"a": "ada"}


def test_the_remote_is_the_authority_and_reading_it_moves_no_ref(clones):
    origin, first, second = clones
    first.hook("pre-push", "exit 1")
    first.ok("lease", "acquire", "a")
    second.fails("lease_held", "lease", "acquire", "a")
    before = second.refs()
    assert list(second.holders()) == list(origin.holders()) == ["a"]
    assert (second.refs(), second.holders("--remote", ".")) == (before, {})


def test_an_unreachable_remote_means_unknown(clones):
    origin, first, _ = clones
    first.ok("lease", "acquire", "a")
    origin.path.rename(origin.path.with_name("away"))
    for words in (["list"], ["acquire", "b"], ["renew"], ["release"]):
        assert first.fails("lease_unknown", "lease", *words)["retryable"]


def test_a_lost_reply_is_a_success_if_the_remote_shows_the_lease(clones):
    origin, first, _ = clones
    first.git("config", "remote.origin.receivepack", 'f() { git receive-pack "$@"; exit 1; }; f')
    assert take(first, "ada", "a")["generation"] == 1
    assert origin.holders() == {"a": "ada"}


def test_a_host_that_accepts_only_branches_is_found_by_other_clones(clones):
    origin, first, second = clones
    origin.git("config", "receive.hideRefs", "refs/agentscm")
    first.git(*first.fails("publication_rejected", "lease", "acquire", "a")["suggested_command"].split()[1:])
    take(first, "ada", "a")
    take(second, "bob", "b")
    assert first.holders() == {"a": "ada", "b": "bob"}
    second.git("fetch")
    assert second.ok("collisions")["skipped"] == []


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ('"format": 1', '"format": 2', "unsupported_format"),
        ('"a"', '"../a"', "manifest_invalid"),
        ('"ttl": 1200', '"ttl": "long"', "manifest_invalid"),
        ('"expires_at": "', '"expires_at": "soon', "manifest_invalid"),
        ('"leases": [', '"leases": [1,', "manifest_invalid"),
        ("}", "", "manifest_invalid"),
    ],
)
def test_a_table_that_cannot_be_read_is_neither_free_nor_overwritten(clones, old, new, code):
    origin, first, second = clones
    take(first, "ada", "a")
    text = origin.git("show", f"{REF}:leases.json").replace(old, new, 1)
    blob = origin.git("hash-object", "-w", "--stdin", stdin=text.encode())
    tree = origin.git("mktree", stdin=f"100644 blob {blob}\tleases.json\n".encode())
    origin.git("update-ref", REF, damaged := origin.git("commit-tree", "-m", "x", tree))
    assert REF in second.fails(code, "lease", "acquire", "a")["message"]
    assert origin.rev(REF) == damaged


def test_a_table_that_was_only_partly_fetched_is_fetched_again(clones):
    origin, first, second = clones
    take(first, "ada", "a")
    commit = (origin.git("cat-file", "commit", REF) + "\n").encode()
    assert second.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=commit) == origin.rev(REF)
    assert second.holders() == {"a": "ada"}
