"""`serve`: its options, and starting it."""

import contextlib
import logging
import os
import re
import socket
import sys
from pathlib import Path

import click

from git_agentscm.core.terminal import Terminal
from git_agentscm.forge.site import is_loopback
from git_agentscm.git.errors import Error, invalid, missing_extra
from git_agentscm.git.repository import Repository

TOKEN = "AGENTSCM_SERVE_READ_TOKEN"
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("serve")
@click.option("--bind", metavar="HOST:PORT", default="127.0.0.1:7331", help="Default: 127.0.0.1:7331.")
@click.option("--public", is_flag=True, help="Allow another address than loopback, and another Host.")
@click.option("--collisions-repo", metavar="DIR", type=_FOLDER, help="Serve the collisions of this checkout.")
@click.option(
    "--timeline-workspace", metavar="DIR", type=_FOLDER, help="Serve this worktree's timeline instead."
)
@click.option(
    "--browser-origin",
    "origins",
    metavar="ORIGIN",
    multiple=True,
    help="Let pages of exactly this origin read /v1/local. Needs the token. Can be repeated.",
)
@click.option(
    "--max-concurrency",
    "slots",
    metavar="N",
    type=click.IntRange(1, 64),
    default=1,
    help="How many reads run at once; any other gets 503. Default: 1.",
)
def command(
    bind: str,
    public: bool,
    collisions_repo: Path | None,
    timeline_workspace: Path | None,
    origins: tuple[str, ...],
    slots: int,
) -> None:
    """Serve the status page at /, and a read-only HTTP API that /openapi.json describes.

    No request chooses a path on this host, runs a check or moves a ref. With AGENTSCM_SERVE_READ_TOKEN set,
    to at least 32 bytes, every read needs that as a bearer token. It needs the extra `serve`.
    """
    try:
        import uvicorn

        from git_agentscm.interfaces.http.access import Access
        from git_agentscm.interfaces.http.app import App
    except ModuleNotFoundError:
        raise missing_extra("serve") from None
    access = Access(public, _token(origins), origins)
    own = _root(collisions_repo if collisions_repo and not _in_repository() else Path())
    checkouts = {
        "own": own,
        "collisions": _root(collisions_repo) if collisions_repo else None,
        "timeline": _root(timeline_workspace) if timeline_workspace else own,
    }
    listener = _listen(bind, public=public)
    # A read must take no lock that a command would wait for.
    os.environ["GIT_OPTIONAL_LOCKS"] = "0"
    logging.basicConfig(format="%(asctime)s %(message)s")
    app = App(checkouts, access, slots)
    config = uvicorn.Config(
        app, lifespan="off", ws="none", log_config=None, access_log=False, server_header=False
    )
    host, port = listener.getsockname()[:2]
    Terminal(sys.stdout).line(f"Serving {own} at http://{f'[{host}]' if ':' in host else host}:{port}/")
    if public and not access.token:
        Terminal(sys.stderr).line(
            ("yellow", "warning: "), f"without {TOKEN}, whoever can connect reads the repository"
        )
    sys.stdout.flush()
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _token(origins: tuple[str, ...]) -> str | None:
    """It leaves the environment, so that no filter or merge driver inherits it."""
    token = os.environ.pop(TOKEN, None)
    if token is not None and (len(os.fsencode(token)) < 32 or token != token.strip()):
        raise invalid(None, f"{TOKEN} must have at least 32 bytes, and no space around them")
    if origins and not token:
        raise invalid("browser_origin", f"--browser-origin needs {TOKEN}")
    for origin in origins:
        if not re.fullmatch(r"https?://(\[[0-9a-f:]+\]|[a-z0-9.-]+)(:[0-9]+)?", origin):
            raise invalid("browser_origin", f"{origin} is no origin, such as http://127.0.0.1:7332")
    return token


def _root(directory: Path) -> Path:
    with Repository(directory.absolute()) as repo:
        return repo.cwd


def _in_repository() -> bool:
    with contextlib.suppress(Error):
        return bool(_root(Path()))
    return False


def _listen(bind: str, *, public: bool) -> socket.socket:
    found = re.fullmatch(r"(?:\[(.+)\]|([^:]+)):([0-9]{1,5})", bind)
    if not found or int(found[3]) > 65535:
        raise invalid("bind", f"--bind takes HOST:PORT, and {bind} is not that")
    host = found[1] or found[2]
    if not public and not is_loopback(host):
        raise invalid("bind", f"{host} is not a loopback address; serving on it needs --public")
    try:
        listener = socket.create_server(
            (host, int(found[3])), family=socket.AF_INET6 if found[1] else socket.AF_INET
        )
    except OSError as error:
        raise Error("io_failed", f"cannot listen on {bind}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
