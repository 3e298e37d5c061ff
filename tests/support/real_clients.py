"""The real Claude Code and Codex, set up to talk to a scripted model and to nothing else.

AGENTSCM_TEST_CLIENTS names the `node_modules` that has them.
"""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from scripted_model import Call, ScriptedModel
from world import Repo

MODULES = Path(os.environ.get("AGENTSCM_TEST_CLIENTS", "/nonexistent"))


class Claude:
    name, binary = "claude", next(MODULES.glob("@anthropic-ai/claude-code-*/claude"), None)

    def create(self, file, text):
        return Call("Write", {"file_path": str(file), "content": text})

    def shell(self, command):
        return Call("Bash", {"command": command})

    def tool(self, name, **given):
        return Call(f"mcp__agentscm__agentscm_{name}", given)

    def connect(self, place, url, env):
        env |= {"ANTHROPIC_API_KEY": "none", "ANTHROPIC_BASE_URL": url, "DISABLE_AUTOUPDATER": "1"}
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def run(self, place, prompt, env):
        # Nothing here allows our own tools: `hook install` has to.
        allowed = (
            "--permission-mode",
            "acceptEdits",
            "--allowedTools",
            "Bash(git add:*),Bash(git commit:*),Bash(sed:*)",
        )
        return place.process("timeout", "120", self.binary, "-p", prompt, *allowed, env=env)


class Codex:
    name, binary = "codex", next(MODULES.glob("@openai/codex-*/vendor/*/bin/codex"), None)

    def create(self, file, text):
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {file}\n+{text}*** End Patch\n")

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30000})

    def tool(self, name, **given):
        return Call(f"agentscm_{name}", given, "mcp__agentscm")

    def connect(self, place, url, env):
        Repo(Path.home()).write(
            ".codex/config.toml",
            'model = "gpt-5.5"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n'
            f"[analytics]\nenabled = false\n[model_providers.scripted]\n"
            f'name = "scripted"\nbase_url = "{url}/v1"\n',
        )
        if place.process(self.binary, "sandbox", "--", "true", env=env).status:
            pytest.skip("Codex's sandbox cannot run on this machine")

    def run(self, place, prompt, env):
        folders = place.git("rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir").split(
            "\n"
        )
        sandbox = ("-s", "workspace-write", *(word for folder in folders for word in ("--add-dir", folder)))
        trusted = ("--trust", "--dangerously-bypass-hook-trust")
        return place.process("timeout", "120", self.binary, "exec", *trusted, *sandbox, prompt, env=env)


CLIENTS = [pytest.param(client, marks=pytest.mark.slow) for client in (Claude(), Codex())]


@contextmanager
def scripted(client, place, script):
    """Gives the model, and the environment for the client."""
    if not client.binary:
        pytest.skip(f"{client.name} is not installed")
    model = ScriptedModel(script)
    env = dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), model.url)
    env |= dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.1")
    try:
        client.connect(place, model.url, env)
        yield model, env
    finally:
        model.shutdown()
        model.server_close()
    if model.failure:
        raise model.failure
