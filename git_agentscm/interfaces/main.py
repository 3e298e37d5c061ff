"""The program's entry. Hooks run on every edit and commit, so they are reached before click is loaded."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from types import ModuleType

# What is asked most often. With no argument to parse, it does without click too.
_GLANCES: dict[tuple[str, ...], str] = {
    ("status",): "status",
    ("patch", "list"): "patch.list",
    ("lease", "list"): "lease.list",
}


def run(argv: Sequence[str]) -> int:
    words = tuple(argv)
    if {"-h", "--help"}.isdisjoint(words):
        if words[:2] == ("hook", "agent"):
            from git_agentscm.interfaces.hooks import agent_hook

            return agent_hook.run(words[2:])
        if words[:2] == ("hook", "run") and words[2:3] in (("pre-commit",), ("pre-push",), ("pre-receive",)):
            from git_agentscm.interfaces.hooks import git_hook

            return git_hook.run(words[2], words[3:])
    as_json = words[-1:] == ("--json",)
    if name := _GLANCES.get(words[:-1] if as_json else words):
        from git_agentscm.interfaces import respond

        return respond.to_command(name, {}, "execute", as_json=as_json)
    from git_agentscm.interfaces.cli import root

    return root.run(words)


def _end_as_on_ctrl_c() -> None:
    """So that a cancelled job, or a closed terminal, leaves no checkout behind."""
    import signal

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def _leave_out_pydantic_plugins() -> None:
    """They would be shown every record, and the search for them costs more than a start of Python.

    PYDANTIC_DISABLE_PLUGINS would still import all that the search needs, and would reach the user's checks.
    """
    loader = sys.modules["pydantic.plugin._loader"] = ModuleType("pydantic.plugin._loader")
    vars(loader)["get_plugins"] = tuple


def _refuse_windows() -> None:
    """The protocol's own modules cannot be loaded there."""
    said = "git agentscm does not run on Windows itself: install and run it in WSL"
    if "--json" in sys.argv or sys.argv[1:3] == ["api", "call"]:
        import json

        error = {"code": "unsupported_repository", "message": said, "causes": [], "details": {"type": "none"}}
        envelope = {"status": "error", "protocol_version": 1, "command": None, "mode": None}
        json.dump({**envelope, "error": {**error, "retryable": False, "suggested_command": None}}, sys.stdout)
        sys.exit(1)
    sys.exit(f"error: {said}")


def main() -> None:
    if sys.platform == "win32":
        _refuse_windows()
    if sys.getfilesystemencoding() != "utf-8":
        # Records are shared, so a name must not depend on the locale that wrote it.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Imports make many objects and no garbage, and searching them, now and at exit, takes time.
    gc.set_threshold(250_000)
    if sys.argv[1:2] != ["hook"]:
        _end_as_on_ctrl_c()
    _leave_out_pydantic_plugins()
    try:
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    gc.freeze()
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        # Otherwise Python flushes again on its way out, and complains.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if len(sys._current_frames()) == 1 and not (sys.gettrace() or sys.getprofile()):
        # With no thread to wait for, all that is left is to free each object, which takes a start of Python.
        atexit._run_exitfuncs()
        os._exit(status)
    sys.exit(status)
