"""Reading refs, and moving them only by compare-and-swap."""

import contextlib
import re
from collections.abc import Iterable, Iterator

from git_agentscm.git import commits
from git_agentscm.git.disk import ref_files, spelling
from git_agentscm.git.errors import Error, LostRace, moved_meanwhile, unmet
from git_agentscm.git.process import Coprocess, is_a_passing_lock
from git_agentscm.git.repository import Repository

HEADS = "refs/heads/"
# Git reads the commits of more refs in less time than we do.
_FEW = 24
# Git keeps no reflog for these, unless it is told to keep one for every ref.
_UNLOGGED = "refs/agentscm/"

# A ref, the value that it must have, and the value that it gets. None means absent.
Swap = tuple[str, str | None, str | None]


def read(repo: Repository, *patterns: str) -> dict[str, str]:
    """The refs that are, or lie below, one of `patterns`."""
    if patterns and repo.has_ref_files:
        with contextlib.suppress(ref_files.AskGit):
            found = (
                each for pattern in patterns for each in ref_files.read(repo.common_dir, pattern).items()
            )
            return dict(sorted(found))
    rows = repo.rows("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
    return {name: oid for name, _, oid in (row.partition(" ") for row in rows)}


def dated(repo: Repository, *folders: str) -> Iterator[tuple[str, str, int, str]]:
    """Each ref that names a commit, with that, its time, and the ref that a symbolic one stands for."""
    with contextlib.suppress(ref_files.AskGit, OSError):
        some = [ref_files.read(repo.common_dir, each, _FEW) for each in folders if repo.has_ref_files]
        found = sorted(ref for each in some for ref in each.items())
        infos = (repo.objects.info(oid) for _, oid in found)
        if some and len(found) < _FEW and all(info and info.kind == "commit" for info in infos):
            times = [commits.read(repo, oid).time for _, oid in found]
            targets = [ref_files.target(repo.common_dir, name) for name, _ in found]
            return ((*ref, time, target) for ref, time, target in zip(found, times, targets, strict=True))
    shape = "--format=%(refname) %(objectname) %(committerdate:unix) %(symref)"
    rows = (row.split(" ") for row in repo.rows("for-each-ref", shape, *folders))
    return ((name, commit, int(time), target) for name, commit, time, target in rows if time)


def peeled(repo: Repository, *patterns: str) -> dict[str, str]:
    """The same, with the object that an annotated tag names in place of the tag."""
    rows = repo.rows("for-each-ref", "--format=%(refname) %(objectname) %(*objectname)", *patterns)
    return {name: target or oid for name, oid, target in (row.split(" ") for row in rows)}


def get(repo: Repository, ref: str) -> str | None:
    return read(repo, ref).get(ref)


def symbolic(repo: Repository, ref: str) -> str | None:
    return repo.text("symbolic-ref", "--quiet", ref, ok=(0, 1)) or None


def current_branch(repo: Repository) -> str | None:
    return repo.head_ref.removeprefix(HEADS) if repo.head_ref else None


def is_valid(repo: Repository, ref: str) -> bool:
    return bool(re.fullmatch(r"refs(/[\w-]+)+", ref, re.ASCII)) or repo.test("check-ref-format", ref)


def refuse_other_spelling(repo: Repository, ref: str) -> None:
    """Where the disk ignores case, git lets a new `Main` hide a packed `main`, and so move it unchecked.
    It also files a new `fix/b` beside `Fix/a`, and lists it as `Fix/b`.
    """
    if not ref_files.ignore_case(repo.common_dir):
        return
    known = read(repo, "/".join(ref.split("/")[:2]).lower())
    twins = (each for each in known if each != ref and spelling.folded(each) == spelling.folded(ref))
    other = next(twins, ref_files.stored(repo.common_dir, ref))
    if other != ref and ref not in known:
        raise unmet(f"this disk ignores case, and takes {ref} for {other}; spell it so, or take another name")


def swap(repo: Repository, swaps: Iterable[Swap], reason: str) -> None:
    """Apply all or none. Equal old and new values only verify the ref."""
    swaps = list(swaps)
    for ref in (ref for ref, old, new in swaps if new and not old):
        refuse_other_spelling(repo, ref)
    is_logged = any(old != new and not ref.startswith(_UNLOGGED) for ref, old, new in swaps)
    try:
        repo.shared(_Updater).apply(map(_instruction, swaps), reason, is_logged=is_logged)
    except Error as error:
        now, said = read(repo, *(ref for ref, _, _ in swaps)), getattr(error.details, "stderr", "")
        if moved := [ref for ref, old, _ in swaps if now.get(ref) != old]:
            raise moved_meanwhile(
                f"{', '.join(moved)} changed while this command ran", error.causes
            ) from None
        if not is_a_passing_lock(said):
            raise
        race = LostRace(
            error.code, error.message, details=error.details, causes=error.causes, suggest=error.suggest
        )
        race.locked = True
        raise race from None


class _Updater:
    """An `update-ref` that stays open for the next transaction.

    It has one message and one time for all of them, so whatever a reflog will show gets a new process.
    """

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._idle: list[Coprocess] = []

    def apply(self, instructions: Iterable[str], reason: str, *, is_logged: bool) -> None:
        is_logged = is_logged or self._repo.settings.get("core.logallrefupdates", "").lower() == "always"
        process = self._begin(reason, anew=is_logged)
        try:
            process.send("\n".join([*instructions, "prepare", "commit"]))
            # A transaction that is cut short aborts and still exits 0.
            while process.read_until(b"\n") != "commit: ok":
                pass
        except BaseException:
            process.close()
            raise
        self._idle.append(process)

    def _begin(self, reason: str, *, anew: bool) -> Coprocess:
        with contextlib.suppress(IndexError):  # There is none, or another thread has it.
            process = self._idle.pop()
            with contextlib.suppress(Error):  # Ctrl-C ends it, and refs may have to be put back after that.
                if not anew:
                    process.send("start")
                    process.read_until(b"\n")
                    return process
            process.close()
        patience = ("-c", "core.filesRefLockTimeout=1000", "-c", "reftable.lockTimeout=1000")
        args = (*patience, "update-ref", "--no-deref", "-m", f"agentscm: {reason}", "--stdin")
        process = Coprocess(self._repo, *args)
        self._repo.cleanup.callback(self._close)
        process.send("start")
        return process

    def _close(self) -> None:
        while self._idle:
            self._idle.pop().close()


def _instruction(change: Swap) -> str:
    ref, old, new = change
    if old == new:
        return f"verify {ref} {old}" if old else f"verify {ref}"
    if new is None:
        return f"delete {ref} {old}"
    return f"update {ref} {new} {old}" if old else f"create {ref} {new}"


def point_head(repo: Repository, *, branch: str | None, commit: str, reason: str) -> None:
    """Attach HEAD to `branch`, or detach it at `commit`. Files are not touched."""
    vars(repo).pop("head_ref", None)
    if branch is None:
        repo.run("update-ref", "--no-deref", "-m", f"agentscm: {reason}", "HEAD", commit)
    elif current_branch(repo) != branch:
        repo.run("symbolic-ref", "-m", f"agentscm: {reason}", "HEAD", HEADS + branch)
    vars(repo).pop("head_ref", None)


def set_orig_head(repo: Repository, commit: str) -> None:
    repo.shared(_Updater).apply([f"update ORIG_HEAD {commit}"], "ORIG_HEAD", is_logged=False)


def reflog(repo: Repository, ref: str) -> list[str]:
    return repo.text("rev-list", "--walk-reflogs", ref, "--").split()


def values_since_creation(repo: Repository, ref: str) -> list[str]:
    """The newest first. Empty unless the branch's reflog reaches back to its creation."""
    rows = repo.rows("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", ref, "--")
    is_whole = rows and " branch: Created from " in rows[-1]
    return [row.partition(" ")[0] for row in rows] if is_whole else []


def earlier_names(repo: Repository, branch: str) -> list[str]:
    return [old for old, new in repo.shared(renamed).items() if new == branch]


def renamed(repo: Repository) -> dict[str, str]:
    """For each name that no branch has any more, the name that `git branch -m` has led to."""
    logs = (file for file in (repo.common_dir / "logs" / HEADS).rglob("*") if file.is_file())
    with contextlib.suppress(OSError):
        if repo.has_ref_files and not any(b"Branch: renamed " in file.read_bytes() for file in logs):
            return {}
    rows = repo.rows("log", "--walk-reflogs", "--no-show-signature", "--format=%gD %gs", "--branches", "--")
    moves = (re.fullmatch(r"(\S+)@\{.*\} Branch: renamed refs/heads/(\S+) to \S+", row) for row in rows)
    return {m[2]: m[1].removeprefix(HEADS) for m in moves if m and not get(repo, HEADS + m[2])}
