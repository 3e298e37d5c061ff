"""A use of every command that writes, and the repositories that they are tried in."""

import json
import shlex

import served
from world import numbered

CLEAN = "git stash -u"
STOPPED = f"{CLEAN}; rebase"
ONTO = "git -C ../upstream revert --no-edit HEAD; git fetch -q upstream"
NEAR = (
    "git -C ../upstream revert --no-edit HEAD && cd ../upstream && sed -i 4s/$/,/ a && git commit -qam Near"
)
SHOWN, DRAFT = "review show rival --as bob", "memory store new.md --content New"
REVIEWED = "draft create rival; draft reconcile rival; review create rival"
DISTRUST = "git config --remove-section $(git config -l --name-only | sed -n 's/.trusted$//p')"
THEIRS = "git -C ../colleague commit -qam Theirs; git -C ../colleague push -q"
FOLDER = "git format-patch -q -1 -o ../out/in rival"
BESIDE = "git worktree add -q ../out/rival rival && echo env >>.git/info/exclude && echo x >../out/rival/env"
# The command, and what comes before it: ours, or with `git` a line for the shell.
CASES = {
    "init --upstream upstream/main": "git switch -qc other",
    "patch create more --scope d": "",
    "patch select patch-a": "",
    "patch finish": f"{CLEAN}; patch select patch-a",
    "patch edit patch-a --purpose Why": "",
    "patch refresh patch-c": "",
    "patch refresh patch-c --all": "git stash -q -- d; documents --exports patches",
    "patch absorb": "",
    "patch reword patch-a -m Better": "",
    "patch split patch-a c -m Other": "patch squash patch-c --into patch-a",
    "patch pick other:patch-c": "git branch other; patch drop patch-c",
    "resolve --accept": f"{CLEAN}; {NEAR}; rebase",
    "resolve --reviewed --all": f"{CLEAN}; {NEAR}; rebase --resolve",
    "rebase --resolve": f"{CLEAN}; {NEAR}",
    "rebase --merge --autostash": ONTO,
    "patch rename patch-a other": "",
    "patch move patch-c --before patch-a": "",
    "patch squash patch-c --into patch-a": "",
    "patch drop patch-a --reason No": "",
    "patch disable patch-a --reason Later": "",
    "patch enable patch-a": "patch disable patch-a --reason Later",
    "patch submit patch-c": "",
    "trust -y": f"patch edit patch-a -C ok=true; {DISTRUST}",
    "contract edit --required-text a=fork": "",
    "documents --ledger PATCHES.md": "",
    "rebase --autostash --dependents": ONTO,
    "rebase": CLEAN,
    "operation continue": f"{STOPPED}; git checkout --theirs a; git add a",
    "operation skip": STOPPED,
    "operation abort -y": "rebase --autostash",
    "undo --autostash": "patch drop patch-a --reason No",
    "undo": "land rival",
    "sync": THEIRS,
    "publish": "patch drop patch-a --reason No; verify --rev HEAD",
    "publish --append --override Why": "patch drop patch-a --reason No",
    "pr propose": "patch drop patch-a --reason No",
    "pr promote --override Why": "patch drop patch-a --reason No; pr propose",
    "export ../out": "",
    "import ../out/mail": "git format-patch -1 --stdout rival > ../out/mail",
    "import ../out/in": FOLDER,
    "export ../out/in": f"{FOLDER}; import ../out/in; patch reword Change-b-on-rival -m New",
    "lease acquire c d": "",
    "lease acquire c --remote origin": "",
    "lease renew --ttl 1h": "lease acquire c",
    "lease release": "lease acquire c",
    "lease handoff --to bob": "lease acquire c",
    "verify": "",
    "verify --rev rival": "",
    "evidence record qa --result passed -m Tried": "",
    "gate post": "",
    "skill adopt pr-gate --param require_ci=false": "",
    "skill evidence pr-gate ci --branch rival --head rival -m Green": "",
    "workflow run ci": "",
    "workflow resume --force": "",
    "workflow cancel": "workflow run ci --force --sign",
    "work start More": "",
    "work add Later": "",
    "work claim": "work add Later",
    "work open rival --path ../out/opened": REVIEWED,
    "work checkpoint --next Rest": "",
    "work handover --to bob": "",
    "work usage --input-tokens 5": "",
    "work finish": "",
    "work run --agent idle": "git config agentscm.agent.idle.command true",
    "work wait --timeout 1s": "",
    "work clean": f"{BESIDE}; {REVIEWED}; land rival",
    "undo --no-autostash": f"{BESIDE}; {REVIEWED}; land rival; work clean",
    "work erase": "",
    "inbox send bob Hello": "",
    "propose rival": "",
    "accept rival --as bob": f"{REVIEWED}; {SHOWN}",
    "timeline capture": "",
    "timeline restore 1": "",
    "timeline fork 3 ../out/forked -b forked": "",
    "draft create rival": "",
    "draft update --create b.md b": f"{DRAFT}; draft discard served",
    "draft batch ../out/batch": DRAFT,
    "draft rebase rival": "draft create rival; draft reconcile rival",
    "draft discard rival": "draft create rival",
    "review create rival": "draft create rival; draft reconcile rival",
    "review comment rival -m Why": REVIEWED,
    "review approve rival --as bob": f"{REVIEWED}; {SHOWN}",
    "review reject rival --as bob": f"{REVIEWED}; {SHOWN}",
    "review resubmit rival": f"{REVIEWED}; {SHOWN}; review reject rival --as bob; review show rival",
    "review merge rival --as bob": f"{REVIEWED}; {SHOWN}",
    "land agent/far --exit-code": "lease acquire new; " + REVIEWED.replace("rival", "agent/far"),
    "land rival --push --exit-code": REVIEWED,
    "memory store new.md --content New": "",
    "memory export ../out": "",
    "memory select ops/": "",
    "memory bundle create ops ops/a.md": "",
    "memory bundle update ops -m Why": "memory bundle create ops",
    "memory bundle delete ops": "memory bundle create ops",
    "pr create rival": "",
    "pr status rival --refresh": "pr create rival",
    "pr refresh": "pr create rival",
    "pr recover rival": "lose; pr create rival",
    "pr abandon rival": "lose; pr create rival",
    "hook install": "",
    "hook uninstall": "hook install",
    "doctor --fix --exit-code": "git update-ref refs/agentscm/active/gone HEAD",
    "gc --days 0": "patch drop patch-a --reason No; publish --override Why",
}


def take_step(repo, step):
    if step.startswith("git "):
        assert (done := repo.process("sh", "-c", step)).status == 0, done
    else:
        words = shlex.split(step.replace("served", shlex.quote(served.BRANCH)))
        assert (done := repo.run(*words)).status == 0 or words[0] in ("rebase", "pr", "workflow"), done


def prepare(repo, forge, steps):
    (repo.path.parent / "out").mkdir()
    for step in filter(None, steps.split("; ")):
        if step == "lose":
            forge.once("late", "POST", "drop")
        else:
            take_step(repo, step)
    if DRAFT in steps:
        key = repo.ok("draft", "list")["items"][0]["draft_id"]
        operation = {"action": "rename", "resource": {"path": "new.md"}, "new_path": "moved.md"}
        repo.write(
            "../out/batch", json.dumps([{"local_operation_id": "1", "draft_id": key, "operation": operation}])
        )


def make_world(tmp_path):
    """With staged, unstaged and untracked work, which no command here may lose."""
    fork = served.busy(tmp_path)
    fork.git("config", "rebase.autoStash", "true")
    fork.git("stash", "-u")
    fork.edit("c", {3: "fork"}, "Patch c")
    fork.ok("verify")
    fork.ok("publish")
    fork.git("stash", "pop")
    fork.stage("c", {9: "staged"})
    fork.change("d", {15: "unstaged"})
    fork.origin.clone("colleague").write("d", numbered({1: "the file d", 5: "theirs"}))
    return fork
