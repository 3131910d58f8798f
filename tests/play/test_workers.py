import os
import signal
import subprocess
import sys

import psutil
import pytest

from kessler_tuner.runtime.workers import Workers

ORPHANING = """
import os
from kessler_tuner.runtime.workers import Workers
with Workers(1) as workers:
    print(*workers.map(lambda _: os.getpid(), [0], print, "processes"), flush=True)
    input()
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_workers_that_replace_a_dead_one_leave_ctrl_c_to_the_parent(tmp_path, jobs):
    def ignores_ctrl_c(mark):
        if not mark.exists():
            mark.touch()
            os._exit(1)
        return signal.getsignal(signal.SIGINT) == signal.SIG_IGN

    with Workers(jobs) as workers:
        assert workers.map(ignores_ctrl_c, [tmp_path / "died"] * 4, print, "processes") == [True] * 4


def test_a_worker_does_not_outlive_a_parent_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", ORPHANING], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        assert parent.stdout.read() == b""  # It ends once every process that holds the pipe has.
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE
