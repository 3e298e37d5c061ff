"""Every form of `rebase` against git's: the index at each stop, and the commits at the end.

We depart from git in these ways, which the comparison allows for:

- A patch that upstream reverted is kept, so git gets --reapply-cherry-picks.
- A patch that upstream took and then only edited is dropped, where git then stops. Git is told to skip it.
- A patch that a merge driver makes vanish is merged again without the driver. Git drops it.
- A merge keeps its resolutions and its own changes, so the topics here are merged cleanly.
- A topic on an older commit of upstream's moves if upstream took one of its patches, or in a restart.
- Flattening keeps the old tree. Git's is compared only if it does so too, without a stop.
- The fixups of a patch that is left empty become that patch. Git folds them into the one below.
- An `amend!` after a `squash!` never replaces the words. Git forgets the `squash!` at a stop.
- On its own base, a rebase that has not stopped must end with the old tree.
"""

import re
import shutil
import subprocess
import zlib

import pytest
from histories import FILE, File, History, seeds
from world import Repo

FORMS = ["line", "topics", "merge", "autosquash", "flatten", "restart", "dependents", "topics autosquash"]
REBASE = ("rebase", "--reapply-cherry-picks", "--empty=drop")


class Departure(Exception):
    """One of those above, after which git's result says nothing of ours."""


def add_fixups(history, branch, subjects):
    for number in range(history.chance.randint(1, 3)):
        kind, subject = history.chance.choice(["fixup", "squash", "amend"]), history.chance.choice(subjects)
        history.branch("scratch", branch)
        files = history.change("scratch").files
        name = history.chance.choice(
            [subject, subject, subject[:-2], f"fixup! {subject}", subject.split()[0]]
        )
        history.commit(branch, files, f"{kind}! {name}\n\nWords {number} of {branch}")


def grow_topics(history, form):
    """Their names, and those that upstream may take patches from."""
    chance, topics, takeable = history.chance, [], ["main"]
    odd = chance.choice(["older", "root"])
    for name in ("t1", "t2", "t3")[: chance.randint(1, 3)]:
        start = chance.choice(["base", "main", odd, *topics])
        if start == "root" and form != "flatten":
            history.commit(name, {f"{name}/{each}": File(FILE, (f"{name} {each}\n",)) for each in "xy"})
            history.commit(name, history.tips[name].files | {f"{name}/z": File(FILE, ("z\n",))})
        elif start not in topics or start in takeable:
            history.branch(name, start.replace("root", "base"))
            for _ in range(chance.randint(1, 2)):
                history.change(name)
            takeable += [name] if start != "older" else []
        else:
            continue
        topics.append(name)
    return topics, takeable


def make(seed, form, path):
    history = History(seed)
    chance, topics, takeable = history.chance, [], ["main"]
    history.branch("older")
    history.change("main")
    if chance.random() < 0.2:
        history.attributes(
            "main", chance.choice(["top merge=union", "* conflict-marker-size=12", "one/a -merge"])
        )
    for name in ("base", "up"):
        history.branch(name)
    history.change("main")
    for _ in range(chance.randint(1, 4)):
        history.step("main", "up", merges=False)
    if form.startswith(("topics", "flatten", "restart")):
        topics, takeable = grow_topics(history, form)
    if form == "autosquash":
        add_fixups(history, "main", [each.message for each in history.own("main", "up")])
    for _ in range(0 if "autosquash" in form and chance.random() < 0.3 else chance.randint(1, 6)):
        if "autosquash" in form:
            history.change("up")
        elif form == "merge":
            history.step(*chance.sample(["main", "up"], 2))
        else:
            history.step("up", chance.choice(takeable), merges=False)
    if form == "dependents":
        history.branch("dependent")
        history.change("dependent")
        history.cherry_pick("dependent", history.tips["up"])
    if form == "merge":
        history.change("main")
        history.change("up")
    repo = history.write(path)
    repo.git("config", "rerere.enabled", "false")
    for name in topics:
        if repo.git("merge", "--no-ff", "--allow-unrelated-histories", name, check=False) is None:
            repo.git("reset", "--hard")
    if form == "topics autosquash":
        for number in range(chance.randint(1, 2)):
            target = chance.choice(repo.git("rev-list", "base..main").split())
            repo.git("tag", f"named{number}", target)
            kind = chance.choice(["fixup", "squash", "amend"])
            repo.commit(f"{kind}! named{number}\n\nWords {number}", {f"late{number}": "late\n"})
    return history, repo


def stages(repo):
    """Git names a file that is in a folder's way after a label."""
    rows = repo.git("ls-files", "--stage", "-z").split("\0")[:-1]
    return sorted(re.sub(r"(?s)~.*", "~", row) for row in rows)


def answer(repo, index, *, may_skip):
    """Decides a stop by what it shows, so that both programs get the same answer. Returns the option."""
    choice = zlib.crc32(repr(index).encode()) % 5
    if choice == 0 and may_skip:
        return "--skip"
    rows = [row.split("\t", 1) for row in repo.git("ls-files", "--unmerged", "-z").split("\0")[:-1]]
    side = " 2" if choice == 1 and may_skip else " 3"
    gone = [f"0 {'0' * 40}\t{path}\0" for _, path in rows]
    taken = [f"{entry[:-2]}\t{path}\0" for entry, path in rows if entry.endswith(side) and "~" not in path]
    repo.git("update-index", "-z", "--index-info", stdin="".join(gone + taken).encode())
    repo.git("checkout-index", "--all", "--force", "--index")
    repo.git("clean", "-fd")
    return "--continue"


def skippable(repo, form):
    """No merge, and no patch that may have fixups."""
    parents, subject = repo.git("log", "-1", "--format=%P%n%s", "REBASE_HEAD").split("\n")
    return " " not in parents and (form != "autosquash" or "! " in subject) and form != "topics autosquash"


def our_rebase(repo, form, options):
    stops, response = [], repo.envelope("rebase", "--onto", "up", *options)
    while (error := response.get("error")) and error["code"] == "operation_conflict":
        stops.append(stages(repo))
        drops = error["details"].get("skip_drops") or ""
        may_skip = "one fixup" in drops or (bool(drops) and "autosquash" not in form)
        response = repo.envelope("rebase", answer(repo, stops[-1], may_skip=may_skip))
    if error and "other content" in error["message"] and not stops and repo.rev("up") == repo.rev("base"):
        return stops, None
    assert not error, error
    return stops, response["result"]["result"] if stops else response["result"]


def is_upstreams_rename(repo):
    """With so few names, upstream can make a patch's very change by chance."""
    shown = ("log", "--format=", "--name-status", "-M")
    own = repo.git(*shown, "-1", "REBASE_HEAD")
    return own.startswith("R") and own in repo.git(*shown, "base..up")


def gits_rebase(repo, form, options, upstreamed):
    stops, words = [], (*REBASE, *options)
    while True:
        done = subprocess.run(["git", *words], cwd=repo.path, capture_output=True, text=True)
        if "autosquash" in form and "already upstream" in done.stderr:
            raise Departure("a patch with fixups is left empty")
        if not done.returncode:
            return stops
        assert (repo.path / ".git/rebase-merge").exists() and len(stops) < 30, done.stderr
        if "would make\nit empty" in done.stderr:
            raise Departure("fixups leave a patch empty")
        if repo.git("log", "-1", "--format=%at %s", "REBASE_HEAD") in upstreamed:
            words = ("rebase", "--skip")
            continue
        if form == "autosquash" and is_upstreams_rename(repo):
            raise Departure("a patch with fixups is left empty")
        chain = repo.path / ".git/rebase-merge/current-fixups"
        if chain.exists() and "squash" in chain.read_text():
            todo = chain.with_name("git-rebase-todo").read_text()
            if re.match(r"((fixup|squash) .*\n)*fixup -C", todo):
                raise Departure("a stop between a squash! and an amend!")
        stops.append(stages(repo))
        words = ("rebase", answer(repo, stops[-1], may_skip=skippable(repo, form)))
        is_empty = (
            words[1] == "--continue" and repo.git("diff", "--cached", "--quiet", check=False) is not None
        )
        if "autosquash" in form and is_empty and not skippable(repo, form):
            raise Departure("a patch with fixups is left empty")


def outline(repo, tip="main"):
    """Each commit's tree, author and message, nested as its parents are. A restart counts as upstream."""
    rows = repo.git("log", "-z", "--format=%H %P%x01%T %an %at %B", tip, "^up").split("\0")[:-1]
    found = {ids.split()[0]: (said, ids.split()[1:]) for ids, said in (row.split("\1") for row in rows)}

    def nested(oid):
        said, parents = found.get(oid, (oid, []))
        return nested(parents[0]) if "Start the merging-rebase" in said else [said, *map(nested, parents)]

    return nested(repo.rev(tip))


def dropped_as_upstreamed(history, repo, result):
    """None may be one that upstream's last word on was a revert."""
    marks, found = {oid: mark for mark, oid in history.oids.items()}, set()
    for patch in result["patches"]:
        if patch["fate"] != "upstreamed":
            continue
        found.add(repo.git("log", "-1", "--format=%at %s", patch["commit"]))
        own = history.commits[marks[patch["commit"]] - 1]
        lines = [
            {line for file in files.values() for line in file.lines} for files in (own.before, own.files)
        ]
        now = {line for file in history.tips["up"].files.values() for line in file.lines}
        later = [each for each in history.own("up", "base") if each.message == f'Revert "{own.message}"']
        later = [each for each in later if each.mark > marks.get(patch["upstream_commit"], each.mark)]
        for revert in later:
            had = {line for file in revert.before.values() for line in file.lines}
            assert not (lines[1] - lines[0]) & had - now, f"upstream reverted {patch['name']}"
    return found


def moved_an_older_topic(history, result):
    topics = [
        name
        for name in history.tips
        if name[0] == "t" and history.tips["base"].mark not in history.reached(name)
    ]
    older = {history.oids[commit.mark] for name in topics for commit in history.own(name, "base")}
    return any(
        patch["commit"] in older and (not patch["new_commit"] or patch["reverted_by"])
        for patch in result["patches"]
    )


def compare_merge(ours, plain):
    stops, _ = our_rebase(ours, "merge", ["--merge"])
    expected = []
    if plain.git("merge", "--no-ff", "up", check=False) is None:
        expected.append(stages(plain))
        answer(plain, expected[0], may_skip=False)
        plain.git("commit", "--no-edit")
    assert stops == expected
    assert ours.git("log", "-1", "--format=%T %P") == plain.git("log", "-1", "--format=%T %P")


def compare_rebase(history, form, ours, plain):
    old, options = ours.rev("main"), ["--onto", "up", "base"]
    flags = [f"--{word}" for word in form.split() if word not in ("line", "topics")]
    if form == "flatten" and (
        plain.git(*REBASE, "--force-rebase", "base", check=False) is None or plain.tree() != plain.tree(old)
    ):
        ours.ok("rebase", "--flatten", "--onto", "base")
        assert ours.tree() == ours.tree(old)
        raise Departure("git's line does not give the old tree")
    stops, result = our_rebase(ours, form, flags)
    if form.startswith(("topics", "restart")):
        has_root = len(plain.git("rev-list", "--max-parents=0", "main").split()) > 1
        cousins = "rebase-cousins" if form == "restart" and not has_root else "no-rebase-cousins"
        options.append(f"--rebase-merges={cousins}")
    if form.startswith("topics") and result and moved_an_older_topic(history, result):
        raise Departure("upstream took a patch of an older topic")
    options += ["--interactive", "--autosquash"] if "autosquash" in form else []
    upstreamed = dropped_as_upstreamed(history, ours, result) if result else set()
    expected = gits_rebase(plain, form, options, upstreamed)
    if not result:
        assert plain.tree() != plain.tree(old)
        raise Departure("the fixups give other content")
    ours_alone = [row for stop in stops if stop not in expected for row in stop]
    if any(row.endswith(" 3\ttop") for row in ours_alone) and "union" in plain.git(
        "check-attr", "merge", "top"
    ):
        raise Departure("a merge driver made a patch vanish")
    assert sorted(stops) == sorted(expected)
    assert outline(ours) == outline(plain)
    if form == "restart":
        ours.git("merge-base", "--is-ancestor", old, "main")
        assert len(ours.patches()) == sum(bool(patch["new_commit"]) for patch in result["patches"])
    if form == "dependents":
        if plain.git(*REBASE, "--onto", "main", old, "dependent", check=False) is not None:
            assert outline(ours, "dependent") == outline(plain, "dependent")
        elif ours.rev("dependent") != plain.rev("dependent"):
            assert plain.git("log", "-1", "--format=%at", "REBASE_HEAD") == plain.git(
                "log", "-1", "--format=%at", "up"
            )
            raise Departure("upstream took a commit of the dependent")


@pytest.mark.parametrize("seed", seeds(8))
def test_rebase_does_what_git_does(tmp_path, seed):
    form = FORMS[seed % len(FORMS)]
    history, ours = make(seed, form, tmp_path / "ours")
    plain = Repo(shutil.copytree(ours.path, tmp_path / "plain", symlinks=True))
    plain.git("update-index", "--refresh")
    ours.ok("init", "--upstream", "up")
    try:
        compare_merge(ours, plain) if form == "merge" else compare_rebase(history, form, ours, plain)
    except Departure as departure:
        pytest.skip(str(departure))
