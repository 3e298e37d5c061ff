"""Finding the repository, and what is known of it for the length of one command."""

import itertools
import os
import re
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar, cast

from git_agentscm.git.disk import ref_files, spelling
from git_agentscm.git.errors import Error
from git_agentscm.git.objects import Objects
from git_agentscm.git.process import Git, readable

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
U = TypeVar("U")

OLDEST_GIT = (2, 39)
_THREADS = 8
# How many answers `recall` keeps, and of how many bytes.
_ANSWERS, _SHORT = 512, 1 << 15
_PARAMETERS = "GIT_CONFIG_PARAMETERS"
# That of the git on each PATH, so that a server asks only once.
_VERSIONS: dict[str | None, str] = {}
_INDEX_NUMBERS = itertools.count()
_PATH_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
# These, and an extension that we do not know, have a say in how an object is stored.
_STORAGE = ("core.sharedrepository", "core.fsync")
_HARMLESS = (".objectformat", ".refstorage", ".worktreeconfig", ".relativeworktrees", ".partialclone")
# An identity that git takes as it is, with a date in its own form.
_PLAIN_IDENTITY = re.compile(r"(\w[^<>\n]*\w <\w[^<>\n]*\w>) @?(1[0-9]{9} (?!-0000)[+-][01][0-9][0-5][0-9])")


class Repository(Git):
    """Git runs at the top of the working tree, so every path in and out is relative to the root."""

    # What features ask of every push; the dispatcher puts it in place. It gets the tips that are to leave,
    # the commits that their place already has, and the refs that move, and raises if they must stay.
    guard: Callable[[Sequence[str], Sequence[str], Sequence[str]], None]

    def __init__(
        self,
        start: Path,
        *,
        prompts: bool = False,
        env: Mapping[str, str] = os.environ,
        location: bytes = b"",
    ) -> None:
        """`location` is what git has said of this place before."""
        super().__init__(start, env)
        self.prompts = prompts
        self.env.pop("GIT_DIFF_OPTS", None)  # It would override the context that we ask of a diff.
        self.env.pop("GIT_CONFIG", None)  # `git config` would list that file, which no other command reads.
        # It is for people's terminals, and would also apply to what we ask `rev-list` for.
        given = self.env.get(_PARAMETERS, "")
        self.env[_PARAMETERS] = f"{given} 'i18n.logOutputEncoding=UTF-8'".strip()
        # A push sends the real commits, so only the real parents say what it would erase.
        self.env |= {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_GRAFT_FILE": f"{os.devnull}/none"}
        self.env.update({name: str(start / self.env[name]) for name in _PATH_VARIABLES if name in self.env})
        if not prompts:
            self.env.setdefault("GIT_TERMINAL_PROMPT", "0")
        self.start = start
        # Whether new commits go through the user's commit hooks, and what hooks that passed have printed.
        self.verifies = True
        self.hook_output: list[tuple[str, str]] = []
        # What to add to the environment of a git that fetches.
        self.fetching: dict[str, str] = {}
        try:
            self._location = location or self._locate()
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            raise Error("unsupported_repository", "git is not on PATH") from None
        self._settle()
        self._locations: dict[tuple[Path, bytes], bytes] = {}
        self.cleanup = ExitStack()
        self._answers: dict[tuple[tuple[str, ...], bytes], str] = {}
        self._shared: dict[object, object] = {}
        self.objects = Objects(self, self._hash, self._plain_objects)
        self.cleanup.callback(self.objects.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.cleanup.close()
        finally:
            if "scratch" in vars(self):
                self._folder.cleanup()

    @cached_property
    def scratch(self) -> Path:
        """A folder that lasts until every process of the command has ended."""
        import tempfile

        self._folder = tempfile.TemporaryDirectory(prefix="git-agentscm-")
        return Path(self._folder.name)

    def _plain_objects(self) -> Path | None:
        """The folder of objects, unless only git knows how to write there."""
        keys = ("extensions.", *(() if self.fetching else _STORAGE))  # Nobody else uses our quarantine.
        special = (key for key in self.settings if key.startswith(keys) and not key.endswith(_HARMLESS))
        if any(self.settings[key] != "none" for key in special):
            return None
        return self._objects_folder()

    def _objects_folder(self) -> Path:
        return Path(self.env.get("GIT_OBJECT_DIRECTORY") or self.common_dir / "objects")

    @cached_property
    def background(self) -> "Executor":
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(max_workers=max(self.cores, 4))
        self.cleanup.callback(pool.shutdown, cancel_futures=True)
        return pool

    def shared(self, kind: Callable[["Repository"], T]) -> T:
        """The one object of this kind that all parts of a command use."""
        if kind not in self._shared:
            self._shared[kind] = kind(self)
        return cast(T, self._shared[kind])

    @property
    def worktree_name(self) -> str:
        """Git's name for this linked worktree, which survives `worktree move`. Empty for the main one."""
        return "" if self.git_dir == self.common_dir else self.git_dir.name

    @cached_property
    def has_ref_files(self) -> bool:
        return ref_files.are_used(self.common_dir, self.env)

    @cached_property
    def head_ref(self) -> str | None:
        """The branch that HEAD was on when the command began, or since `refs.point_head`."""
        return self.read_head()

    def read_head(self) -> str | None:
        """The branch that HEAD is on at this moment."""
        if self.has_ref_files:
            with suppress(ref_files.AskGit, OSError):
                return self.as_listed(ref_files.head(self.common_dir, self.git_dir))
        return self.as_listed(self.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)))

    def as_listed(self, head: str | None) -> str | None:
        """Where the disk ignores case, `git switch Main` works, and commits then move `main`."""
        return ref_files.stored(self.common_dir, head) if head else None

    @cached_property
    def _configuration(self) -> list[tuple[str, str]]:
        return [entry.partition("\n")[::2] for entry in self.fields("config", "--list", "-z")]

    @cached_property
    def settings(self) -> dict[str, str]:
        """All configuration, in file order. Section and variable names are in lower case."""
        return dict(self._configuration)

    def values_of(self, key: str) -> list[str]:
        """For a setting that can be given several times."""
        return [value for name, value in self._configuration if name == key]

    def forget_settings(self) -> None:
        for name in ("_configuration", "settings"):
            vars(self).pop(name, None)

    @cached_property
    def committer(self) -> bytes | None:
        """The user's name and address with this command's time, if git knows who they are."""
        setting = self.settings.get
        name = self.env.get("GIT_COMMITTER_NAME", setting("committer.name", setting("user.name", "")))
        email = self.env.get("GIT_COMMITTER_EMAIL", setting("committer.email", setting("user.email", "")))
        date = self.env.get("GIT_COMMITTER_DATE") or f"{int(time.time())} {time.strftime('%z')}"
        if plain := _PLAIN_IDENTITY.fullmatch(f"{name} <{email}> {date}"):
            return os.fsencode(f"{plain[1]} {plain[2]}")
        done = self.attempt("var", "GIT_COMMITTER_IDENT")
        return None if done.returncode else done.stdout.rstrip(b"\n")

    @cached_property
    def ignores_case(self) -> bool:
        return self.enabled("core.ignorecase")

    @cached_property
    def hooks_folder(self) -> Path:
        return self.git_path("hooks") if "core.hookspath" in self.settings else self.common_dir / "hooks"

    def enabled(self, key: str) -> bool:
        value = self.settings.get(key, "false")
        if value not in ("true", "false"):
            value = self.text("config", "--type=bool", key)
        return value == "true"

    def configure(self, key: str, value: str) -> None:
        self.run("config", "--local", "--replace-all", key, value)
        self.forget_settings()

    def resolve(self, revision: str) -> str | None:
        """The commit that a revision names."""
        if re.fullmatch(r"[\w/.-]+", revision):  # Other forms can end the co-process.
            named = info.oid if (info := self.objects.info(revision)) else ""
        else:
            asked = ("rev-parse", "--verify", "--quiet", "--end-of-options", revision)
            named = self.text(*asked, ok=(0, 1, 128))
        commit = named and self.objects.info(f"{named}^{{commit}}")
        return commit.oid if commit else None

    def other_worktree(self, path: Path) -> Git:
        """A hook's environment names its own worktree and index, and must not follow git there."""
        own = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
        return Git(path, {name: value for name, value in self.env.items() if name not in own})

    def spare_index(self) -> Path:
        """The name of an index that is empty, and nobody else's."""
        return self.scratch / f"index-{next(_INDEX_NUMBERS)}"

    def with_files(self, folder: Path) -> Git:
        """Git on this repository's objects, with a working tree and an index of our own."""
        places = {"GIT_DIR": self.git_dir, "GIT_WORK_TREE": folder, "GIT_INDEX_FILE": self.spare_index()}
        return Git(folder, self.env | {name: str(place) for name, place in places.items()})

    def at(self, path: Path) -> "Repository":
        """The repository from one of its worktrees. It is closed with this one."""
        if path == self.cwd:
            return self
        link = (path / ".git").read_bytes() if (path / ".git").is_file() else b""
        there = Repository(
            path, env=self.other_worktree(path).env, location=self._locations.get((path, link), b"")
        )
        if link:
            self._locations[path, link] = there._location
        return self.cleanup.enter_context(there)

    @cached_property
    def cores(self) -> int:
        return min(os.cpu_count() or 1, _THREADS)

    def map(self, job: Callable[[T], U], inputs: Collection[T]) -> list[U]:
        """Side by side, so `job` may run git and read objects, but not write them."""
        return list((self.background.map if len(inputs) > 1 else map)(job, inputs))

    def recall(self, *args: str, stdin: bytes = b"") -> str:
        """`text`, for a question that names objects by id alone. A short answer is kept for a while."""
        if (answer := self._answers.get((args, stdin))) is None:
            answer = self.text(*args, stdin=stdin)
            if len(self._answers) > _ANSWERS:
                self._answers.clear()
            if len(answer) + len(stdin) < _SHORT:
                self._answers[args, stdin] = answer
        return answer

    def git_path(self, name: str) -> Path:
        return self.cwd / self.text("rev-parse", "--git-path", name)

    def quarantine(self) -> None:
        """Send every object written from now on to a folder that is deleted when the command ends.

        What is fetched is still kept: under `fetching`, or on demand in a partial clone.
        """
        self.objects.close()
        self._shared.clear()  # Their processes would not see the new folder.
        kept = self._objects_folder()
        folder = self.scratch / "objects"
        (folder / "info").mkdir(parents=True)
        (folder / "info" / "alternates").write_bytes(os.fsencode(kept) + b"\n")
        self.env["GIT_OBJECT_DIRECTORY"] = str(folder)
        self.fetching = {"GIT_OBJECT_DIRECTORY": str(kept), _PARAMETERS: self.env[_PARAMETERS]}
        self.env[_PARAMETERS] += " 'core.looseCompression=0' 'core.fsync=none'"
        self.cleanup.callback(self._keep_fetched, folder)

    def _keep_fetched(self, folder: Path) -> None:
        """It only saves another fetch, so a repository that cannot be written to is no error."""
        for mark in folder.glob("pack/*.promisor"):
            pack = mark.with_suffix(".pack").read_bytes()
            self.attempt("index-pack", "--stdin", "--promisor", stdin=pack, env=self.fetching)

    @cached_property
    def release(self) -> str:
        """Git's, as in `2.39.5`."""
        if (path := self.env.get("PATH")) not in _VERSIONS:
            _VERSIONS[path] = self.text("version").removeprefix("git version ")
        return _VERSIONS[path]

    @cached_property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.release)[:2]))

    def require_recent_git(self) -> None:
        """Hooks do not ask, which saves them a process. With an older git they fail, and so say nothing."""
        if self.version < OLDEST_GIT:
            said = f"git 2.39 or newer is needed, and this is git version {self.release}"
            raise Error("unsupported_repository", said)

    def _locate(self) -> bytes:
        done = self.attempt(
            "rev-parse",
            "--is-bare-repository",
            "--is-inside-work-tree",
            "--is-shallow-repository",
            "--show-object-format",
            "--path-format=absolute",
            "--git-dir",
            "--git-common-dir",
            "--show-cdup",
        )
        if done.returncode or b"--path-format" in done.stdout:
            self.require_recent_git()
            raise Error(
                "repository_not_found",
                f"{self.cwd} is not in a git repository",
                causes=readable(done.stderr).splitlines(),
            )
        return done.stdout

    def _settle(self) -> None:
        said = os.fsdecode(self._location).split("\n")
        bare, inside, shallow, self._hash, git_dir, common_dir, up, *_ = said
        if "true" not in (bare, inside):
            raise Error("repository_not_found", f"{self.cwd} is outside the repository's working tree")
        self.bare, self.shallow = bare == "true", shallow == "true"
        self.git_dir, self.common_dir = spelling.real(git_dir), spelling.real(common_dir)
        self.cwd = self.git_dir if self.bare else spelling.real(self.cwd / up)
