"""No test can fail another."""

import subprocess

import isolation
from running import alive, eventually


def test_a_process_that_a_test_leaves_behind_ends_with_it(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    second.mkdir()
    with isolation.at_the_shared_path(first) as here:
        # As a browser's helpers do, it leaves its parent and its group, and goes on writing.
        writer = f"while :; do mkdir -p {here}/profile; sleep 0.01; done"
        started = subprocess.run(
            ["sh", "-c", 'setsid sh -c "$0" >/dev/null 2>&1 & echo $!', writer], capture_output=True
        )
        eventually((here / "profile").exists)
    assert not alive(int(started.stdout))

    (here / "written-by-a-thread").mkdir(parents=True)
    with isolation.at_the_shared_path(second) as here:
        assert list(here.iterdir()) == []
