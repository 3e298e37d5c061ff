"""The user's own resolver, for the files that no rule settles. It is named in git's configuration alone."""

import hashlib
import re
import shlex
import tempfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from git_agentscm.core.command import Context
from git_agentscm.git import commits, shell, trees
from git_agentscm.git.merging import hunks
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS
from git_agentscm.git.process import Git, readable
from git_agentscm.git.repository import Repository
from git_agentscm.resolve.advice import Advice, Remedy
from git_agentscm.store import cache

SETTING, _TIMEOUT = "agentscm.resolver", "agentscm.resolverTimeout"
_FOLDER = "resolver"


def is_set(repo: Repository) -> bool:
    return bool(repo.settings.get(SETTING))


def consult(ctx: Context, advice: Advice, message: str, upstream: Iterable[str]) -> None:
    """Adds its answer to `advice`, or why there is none. The answer is kept, so that what was shown is what
    gets accepted.
    """
    if advice.candidates or not advice.text or not advice.text.hunks:
        return
    repo, command = ctx.repo, ctx.repo.settings[SETTING]
    key = hashlib.sha256(ascii([command, advice.path, sorted(advice.stages.items())]).encode()).hexdigest()
    answer = cache.read(repo, f"{_FOLDER}/{key}")
    if not isinstance(answer, str):
        try:
            answer = _ask(ctx, command, advice, message, upstream)
        except ValueError as problem:
            advice.reason = f"{advice.reason}, and the resolver {problem}"
            return
        cache.write(repo, f"{_FOLDER}/{key}", answer)
    advice.candidates = [Remedy(["resolver"], {advice.path: advice.entry(repo, answer.encode())})]
    advice.reason = None


def _ask(ctx: Context, command: str, advice: Advice, message: str, upstream: Iterable[str]) -> str:
    """Raises ValueError with what went wrong."""
    repo = ctx.repo
    folder, suffix = Path(tempfile.mkdtemp(dir=repo.scratch)), PurePosixPath(advice.path).suffix
    base, ours, theirs = (trees.content(repo, advice.stages.get(stage)) for stage in (BASE, OURS, THEIRS))
    log = "".join(
        f"commit {each.oid}\n\n{each.message}\n" for each in commits.read_many(repo, list(upstream))
    )
    inputs = {
        "%O": (f"base{suffix}", base),
        "%A": (f"ours{suffix}", ours),
        "%B": (f"theirs{suffix}", theirs),
        "%M": ("message.txt", message.encode()),
        "%C": ("commits.txt", log.encode()),
    }
    words = {"%P": shlex.quote(advice.path), "%%": "%"}
    for placeholder, (name, content) in inputs.items():
        (folder / name).write_bytes(content)
        words[placeholder] = shlex.quote(str(folder / name))
    script = re.sub("%[OABMCP%]", lambda found: words[found[0]], command)
    seconds = shell.time_limit(repo, _TIMEOUT, 600)
    ended = shell.run(Git(repo.cwd, shell.environment(repo)), script, seconds, stop=ctx.stop)
    if not ended.well:
        how = ended.in_words(seconds)
        last_words = readable(ended.output).rpartition("\n")[2][:200]
        raise ValueError(f"{how}: {last_words}" if last_words else how)
    file = folder / f"ours{suffix}"
    answer = file.read_bytes() if file.is_file() else b""
    if answer == ours or not answer.strip():
        raise ValueError("wrote no answer to %A")
    if hunks.has_new_markers(answer, base, ours, theirs):
        raise ValueError("left conflict markers in its answer")
    try:
        return answer.decode()
    except UnicodeDecodeError:
        raise ValueError("gave an answer that is not UTF-8") from None
