"""Signing with the SSH key that git signs commits with, and verifying against allowed signers."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from git_agentscm.git.errors import Error
from git_agentscm.git.process import Completed, lines, readable
from git_agentscm.git.repository import Repository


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
        raise Error("precondition_failed", "the key of user.signingKey could not sign", causes=causes)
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
    raise Error(
        "precondition_failed",
        "git has no SSH signing key: set gpg.format to ssh, and user.signingKey",
        suggest="git config gpg.format ssh && git config user.signingKey ~/.ssh/id_ed25519.pub",
    )


def _keygen(repo: Repository, *args: str, stdin: bytes = b"") -> Completed:
    program = repo.settings.get("gpg.ssh.program", "ssh-keygen")
    return repo.attempt("-Y", *args, stdin=stdin, program=program)
