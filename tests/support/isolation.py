"""What keeps one test from failing another: nothing that it started outlives it, or finds its folder."""

import contextlib
import ctypes
import sys
import tempfile

import psutil

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    """A process whose parent has ended then stays below this one, where `processes_ended` finds it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


@contextlib.contextmanager
def processes_ended():
    """Those that ran before, such as a server for a whole module, go on."""
    earlier = set(psutil.Process().children())
    try:
        yield
    finally:
        # The children of a killed process are adopted, and found in the next round.
        while left := set(psutil.Process().children()) - earlier:
            for process in left:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
                    process.wait()


@contextlib.contextmanager
def at_the_shared_path(folder):
    """One path for every test of a process, so that copied repositories still name each other."""
    here = folder.with_name("here")
    if here.exists():
        here.rename(tempfile.mkdtemp(prefix="left-over-", dir=folder.parent))
    folder.rename(here)
    try:
        with processes_ended():
            yield here
    finally:
        here.rename(folder)
