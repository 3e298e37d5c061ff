"""A real Gitea on loopback, with the users ann, bob and eve."""

import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import httpx

PASSWORD = "made-up-password"
_NOBODY = 65534
_SETTINGS = """
RUN_USER = {user}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1000$50
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[api]
MAX_RESPONSE_ITEMS = 2
[log]
LEVEL = Warn
"""


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


class Gitea:
    def __init__(self, url):
        self.url, self._numbers = url, itertools.count(1)

    def ask(self, user, method, path, body=None, *, check=True):
        reply = httpx.request(
            method, f"{self.url}/api/v1{path}", json=body, auth=(user, PASSWORD), trust_env=False, timeout=60
        )
        assert not check or reply.is_success, reply.text
        return (reply.json() if reply.content else True) if reply.is_success else None

    def answers(self):
        with contextlib.suppress(httpx.TransportError):
            return self.ask("ann", "GET", "/version")
        return None

    def token(self, user):
        asked = {"name": f"token-{next(self._numbers)}", "scopes": ["write:repository"]}
        return self.ask(user, "POST", f"/users/{user}/tokens", asked)["sha1"]

    def new_repository(self, user):
        return self.ask(user, "POST", "/user/repos", {"name": f"app{next(self._numbers)}"})["full_name"]


@contextlib.contextmanager
def running():
    """Gitea refuses to run as root, and nobody cannot enter root's folders, so it gets one of its own."""
    with tempfile.TemporaryDirectory(prefix="gitea-") as name, socket.socket() as probe:
        folder, is_root = Path(name), os.geteuid() == 0
        probe.bind(("127.0.0.1", 0))
        port, user = probe.getsockname()[1], "nobody" if is_root else os.environ.get("USER", "")
        probe.close()
        (folder / "app.ini").write_text(_SETTINGS.format(user=user, folder=folder, port=port))
        program = shutil.copy(shutil.which("gitea"), folder)
        how = {"cwd": folder, "env": {"PATH": "/usr/bin:/bin", "USER": user, "HOME": name, "GOGC": "off"}}
        if is_root:
            how |= {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
            for each in (folder, *folder.iterdir()):
                os.chown(each, _NOBODY, _NOBODY)
        command = [program, "--config", folder / "app.ini"]
        subprocess.run([*command, "migrate"], check=True, capture_output=True, **how)
        admin = ("--username=ann", f"--password={PASSWORD}", "--email=ann@example.com", "--admin")
        create = [*command, "admin", "user", "create", *admin, "--must-change-password=false"]
        subprocess.run(create, check=True, capture_output=True, **how)
        with subprocess.Popen([*command, "web"], stdout=subprocess.DEVNULL, **how) as server:
            try:
                gitea = Gitea(f"http://127.0.0.1:{port}")
                until(gitea.answers)
                for other in ("bob", "eve"):
                    account = {"username": other, "email": f"{other}@example.com", "password": PASSWORD}
                    gitea.ask("ann", "POST", "/admin/users", account | {"must_change_password": False})
                yield gitea
            finally:
                server.kill()
