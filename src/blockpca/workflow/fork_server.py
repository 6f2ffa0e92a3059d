"""A process that has imported the stages once, and forks for each local job.

Importing NumPy and Numba would otherwise be most of a small run. A job's script hands itself over
and waits. Without a server, as on a cluster or under conda, it does the work itself.
"""

import marshal
import os
import shlex
import signal
import socket
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from blockpca.workflow import fork_client
from blockpca.workflow.fork_client import ADDRESS, is_own
from blockpca.workflow.process import start_lean

if TYPE_CHECKING:
    from subprocess import Popen

# Between them, they import nearly all that a run needs.
PRELOADED = ("convert_chunk", "select_data", "refine_pca", "write_tables", "write_report")
_running: "list[Popen[bytes]]" = []


def start() -> None:
    """Serve the jobs that this process starts, until `stop` or its own end."""
    import subprocess

    # Elsewhere a fork is unsafe, and a socket needs a file.
    if _running or sys.platform != "linux":
        return
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("")
        listener.listen()
        command = [sys.executable, "-P", "-m", __name__, str(listener.fileno())]
        variables = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        _running.append(
            subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=os.environ | variables,
            )
        )
        os.environ[ADDRESS] = listener.getsockname().hex()


def stop() -> None:
    """Waiting for the server lets `time` and batch systems count what its jobs used."""
    while _running:
        del os.environ[ADDRESS]
        _running.pop().communicate()


def shell_prefix() -> str:
    """What hands a script over before Python starts on it."""
    return shlex.join([sys.executable, "-I", "-S", fork_client.__file__])


def _serve(listener: socket.socket) -> None:
    from importlib import import_module
    from multiprocessing import connection, get_context

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    start_lean()
    for module in ("snakemake.iocontainers", "snakemake.logging", "blockpca.workflow.job"):
        import_module(module)
    for stage in PRELOADED:
        import_module(f"blockpca.stages.{stage}")
    import_module("blockpca.support.kernel_cache").start_runtime()
    jobs: dict[socket.socket, Any] = {}
    while True:
        waited: list[Any] = [sys.stdin, listener, *jobs, *(job.sentinel for job in jobs.values())]
        ready = connection.wait(waited)
        for script, job in list(jobs.items()):
            # A job ends with its script, which Snakemake or the user may kill, and with the run.
            if script in ready or sys.stdin in ready:
                job.kill()
            elif job.sentinel not in ready:
                continue
            job.join()
            with script, suppress(OSError):
                script.sendall(b"1" if jobs.pop(script).exitcode else b"0")
        if sys.stdin in ready:
            os._exit(0)
        if listener in ready:
            script = listener.accept()[0]
            if request := _request(script):
                jobs[script] = get_context("fork").Process(target=_run, kwargs=request)
                jobs[script].start()
            else:
                script.close()


def _request(script: socket.socket) -> Any:
    """None from a stranger, or from a script that was killed while it asked."""
    with suppress(EOFError), script.makefile("rb") as stream:
        return marshal.load(stream) if is_own(script) else None


def _run(script: str, folder: str, variables: dict[str, str]) -> None:
    import runpy

    from threadpoolctl import threadpool_limits

    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    threadpool_limits(int(variables["OPENBLAS_NUM_THREADS"]))
    runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
