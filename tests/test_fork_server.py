import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

from blockpca.workflow import fork_server

SCRIPT = """
import os, sys, time
from pathlib import Path
from blockpca.workflow.fork_client import hand_over
hand_over(sys.argv[0])
Path("seen").write_text(f"{os.getpid()} {os.environ['WORD']} {'numba' in sys.modules}")
"""


@pytest.fixture(params=["", fork_server.shell_prefix()], ids=["from the script", "by the prefix"])
def launch(tmp_path, request):
    def launched(ending=""):
        (tmp_path / "job.py").write_text(SCRIPT + ending)
        variables = os.environ | {"WORD": "ours", "OPENBLAS_NUM_THREADS": "2"}
        command = [*shlex.split(request.param), sys.executable, "job.py"]
        return subprocess.Popen(command, cwd=tmp_path, env=variables)

    fork_server.start()
    yield launched
    fork_server.stop()


def seen(folder):
    while not ((folder / "seen").exists() and (words := (folder / "seen").read_text().split())):
        time.sleep(0.01)
    return int(words[0]), *words[1:]


@pytest.mark.parametrize(
    ("ending", "code"), [("", 0), ("sys.exit(3)", 1), ("os.kill(os.getpid(), 9)", 1)]
)
def test_a_script_runs_in_a_fork_with_its_own_folder_and_variables(launch, tmp_path, ending, code):
    script = launch(ending)
    assert script.wait() == code
    process, *rest = seen(tmp_path)
    assert process != script.pid and rest == ["ours", "True"]


def test_a_script_does_the_work_itself_once_the_server_is_gone(launch, tmp_path, monkeypatch):
    address = os.environ[fork_server.ADDRESS]
    fork_server.stop()
    monkeypatch.setenv(fork_server.ADDRESS, address)
    script = launch()
    assert script.wait() == 0 and seen(tmp_path) == (script.pid, "ours", "False")


def test_a_fork_ends_with_its_script(launch, tmp_path):
    script = launch("time.sleep(600)")
    process = seen(tmp_path)[0]
    script.send_signal(signal.SIGKILL)
    script.wait()
    assert launch().wait() == 0
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)
