"""The token for a forge. One that is meant for another host is never used.

Variables are read as the provider's own client reads them. A CI job says which host its own token is for.
The forge's API on this machine is a tunnel or a proxy, and gets the token too.
"""

import os
import re
from urllib.parse import urlsplit

from git_agentscm.forge.provider import Token
from git_agentscm.forge.site import Site
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import rows_of


def find(repo: Repository, site: Site) -> Token | None:
    """From the environment, or else from git's credential helper, which is not allowed to prompt."""
    names = site.dialect.token_variables(repo.env, urlsplit(site.api))
    given = (Token(value, name) for name in names if (value := repo.env.get(name, "").strip()))
    found = next(given, None) or _from_helper(repo, site)
    is_a_password = found and found.user and site.dialect.takes_passwords
    if found and not is_a_password and not re.fullmatch(r"[\x21-\x7e]+", found.secret):
        raise Error("forbidden", f"{found!r} has a space, or another character that no token has")
    return found


def _from_helper(repo: Repository, site: Site) -> Token | None:
    asked = f"url={site.git_url}\n\n"
    quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS": "", "GCM_INTERACTIVE": "never"}
    done = repo.attempt(
        "-c", "credential.interactive=false", "credential", "fill", stdin=asked.encode(), env=quiet
    )
    said = dict(row.partition("=")[::2] for row in rows_of(os.fsdecode(done.stdout)))
    secret = None if done.returncode else said.get("password")
    return Token(secret, "git's credential helper", said.get("username")) if secret else None


def missing(site: Site) -> Error:
    usual = site.dialect.token_variables({}, urlsplit(site.api))
    variables = " or ".join(usual) or site.dialect.token_advice.format(host=site.host)
    return Error(
        "forbidden",
        f"there is no token for {site.host}",
        causes=[f"set {variables}, or store one with git's credential helper"],
    )
