"""Signing a commit as git would. `commit-tree -S` cannot, since it writes no header of another tool's."""

from git_agentscm.git import ssh
from git_agentscm.git.errors import Error
from git_agentscm.git.process import readable
from git_agentscm.git.repository import Repository


def signature(repo: Repository, payload: bytes, committer: bytes) -> bytes:
    kind = repo.settings.get("gpg.format", "openpgp")
    if kind == "ssh":
        try:
            return ssh.sign(repo, "git", payload).encode()
        except Error as error:
            raise Error(
                "subprocess_failed", error.message, causes=error.causes, suggest=error.suggest
            ) from None
    if kind not in ("openpgp", "x509"):
        raise Error("precondition_failed", f"gpg.format is {kind}, and can be openpgp, x509 or ssh")
    keys = ("gpg.x509.program",) if kind == "x509" else ("gpg.program", "gpg.openpgp.program")
    chosen = [key for key in repo.settings if key in keys]
    usual = "gpgsm" if kind == "x509" else "gpg"
    program = repo.text("config", "--type=path", chosen[-1]) if chosen else usual
    key = repo.settings.get("user.signingkey") or readable(committer.rpartition(b">")[0] + b">")
    done = repo.attempt("--status-fd=2", "-bsau", key, stdin=payload, program=program)
    if done.returncode or b"[GNUPG:] SIG_CREATED " not in done.stderr:
        said = [row for row in readable(done.stderr).splitlines() if not row.startswith("[GNUPG:]")]
        raise Error("subprocess_failed", f"{program} failed to sign a commit", causes=said)
    return done.stdout.replace(b"\r\n", b"\n")
