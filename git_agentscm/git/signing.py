"""Signing commits as git would, signing records with git's SSH key, and verifying those."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from git_agentscm.git.errors import Error, unmet
from git_agentscm.git.process import Completed, lines, readable
from git_agentscm.git.repository import Repository


def of_commit(repo: Repository, payload: bytes, committer: bytes) -> bytes:
    """`commit-tree -S` cannot do it, since it writes no header of another tool's."""
    kind = repo.settings.get("gpg.format", "openpgp")
    if kind == "ssh":
        try:
            return sign(repo, "git", payload).encode()
        except Error as error:
            raise Error(
                "subprocess_failed", error.message, causes=error.causes, suggest=error.suggest
            ) from None
    if kind not in ("openpgp", "x509"):
        raise unmet(f"gpg.format is {kind}, and can be openpgp, x509 or ssh")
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


def sign(repo: Repository, namespace: str, payload: bytes) -> str:
    key, options = _key(repo), []
    if key.startswith(("key::", "ssh-")):
        file, options = repo.scratch / "signing-key", ["-U"]
        file.write_text(key.removeprefix("key::"))
    else:
        file = Path(key).expanduser()
    # Files, not pipes: that is all that git asks of a `gpg.ssh.program`.
    message, signature = repo.scratch / "signed", repo.scratch / "signed.sig"
    message.write_bytes(payload)
    signature.unlink(missing_ok=True)
    done = _keygen(repo, "sign", "-n", namespace, "-f", str(file), *options, str(message))
    if done.returncode:
        causes = readable(done.stderr).splitlines()
        raise unmet("the key of user.signingKey could not sign", causes=causes)
    return signature.read_text()


def signer(
    repo: Repository, namespace: str, payload: bytes, signature: str, allowed: Sequence[str]
) -> str | None:
    """The principal whose key made `signature`. `allowed` has lines of an allowed signers file."""
    signers, signed = repo.scratch / "allowed-signers", repo.scratch / "signature"
    signers.write_bytes(lines(allowed))
    signed.write_text(signature, errors="replace")
    files = ("-f", str(signers), "-s", str(signed))
    for principal in os.fsdecode(_keygen(repo, "find-principals", *files).stdout).splitlines():
        if not _keygen(repo, "verify", *files, "-n", namespace, "-I", principal, stdin=payload).returncode:
            return principal
    return None


def _key(repo: Repository) -> str:
    if repo.settings.get("gpg.format") == "ssh":
        if key := repo.settings.get("user.signingkey"):
            return key
        if words := shlex.split(repo.settings.get("gpg.ssh.defaultkeycommand", "")):
            return os.fsdecode(repo.attempt(*words[1:], program=words[0]).stdout).partition("\n")[0]
    raise unmet(
        "git has no SSH signing key: set gpg.format to ssh, and user.signingKey",
        "git config gpg.format ssh && git config user.signingKey ~/.ssh/id_ed25519.pub",
    )


def _keygen(repo: Repository, *args: str, stdin: bytes = b"") -> Completed:
    program = repo.settings.get("gpg.ssh.program", "ssh-keygen")
    return repo.attempt("-Y", *args, stdin=stdin, program=program)
