"""Lets the jobs of a run share Python's imports, which take longer than most jobs' own work.

One server process imports each stage once, and forks a new process for every job. A job therefore
starts from the same state as if it had done the imports itself, whatever ran before or beside it.
The command that Snakemake starts passes on its arguments, environment and standard streams, and
waits for the exit status. If that command is killed, the server kills the job.
"""

import atexit
import json
import multiprocessing
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from nilm_effects.pipeline.fork_client import ADDRESS, ONE_THREAD, STREAMS
from nilm_effects.pipeline.stages import STAGES, TRAINING_STAGES
from nilm_effects.startup import fast_imports

JOB_MODULE = "nilm_effects.pipeline.job"
SHARED_MODULES = [JOB_MODULE, "pandas"]  # Arrow imports pandas in the middle of a job


def start(needs_keras: bool) -> None:
    """Start a server for the jobs of this process. It ends when this process and its jobs have."""
    os.environ.pop(ADDRESS, None)  # a cluster's job inherits that of another machine
    if sys.platform != "linux":  # macOS's system libraries do not survive a fork
        return
    address = Path(tempfile.mkdtemp(prefix="nilm-effects-"), "jobs")  # only its owner can enter
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(str(address))
        except OSError:  # the path is too long for a socket, for example
            address.parent.rmdir()
            return
        listener.listen()
        server = subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno()), str(int(needs_keras))],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | ONE_THREAD,
        )
    atexit.register(server.communicate)
    os.environ[ADDRESS] = str(address)


def _serve(listener: socket.socket, needs_keras: bool) -> None:
    """Take jobs until standard input is closed, and then wait for those that are still running."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    folder = Path(listener.getsockname()).parent
    jobs: dict[socket.socket, BaseProcess] = {}
    sources: list[socket.socket | int] = [listener, sys.stdin.fileno()]
    while sources or jobs:
        ready = wait([*sources, *jobs, *(job.sentinel for job in jobs.values())])
        for client, job in list(jobs.items()):
            if client in ready:  # it sends nothing more, so it has been killed
                job.kill()
            if client in ready or job.sentinel in ready:
                _report_status(jobs.pop(client), client)
        if listener in ready:
            client, _ = listener.accept()
            with suppress(ConnectionError, json.JSONDecodeError):  # it was killed as it started
                jobs[client] = _fork(client, listener, needs_keras)
        elif sys.stdin.fileno() in ready:
            sources.clear()
            listener.close()
            shutil.rmtree(folder, ignore_errors=True)


def _fork(client: socket.socket, listener: socket.socket, needs_keras: bool) -> BaseProcess:
    """Read a client's request, import what its stage needs, and start its job."""
    _, streams, _, _ = socket.recv_fds(client, 1, len(STREAMS))
    try:
        with client.makefile("rb") as request:
            arguments, environment = json.loads(request.readline())
        _import_stage(arguments[0], needs_keras)
        job = multiprocessing.get_context("fork").Process(
            target=_run_job, args=(arguments, environment, streams, listener)
        )
        job.start()
        return job
    finally:
        for stream in streams:
            os.close(stream)


def _import_stage(stage: str, needs_keras: bool) -> None:
    with suppress(Exception), fast_imports():  # the job tries again, and reports the error
        for module in [*SHARED_MODULES, STAGES[stage]]:
            import_module(module)
        if needs_keras and stage in TRAINING_STAGES:
            import_module("nilm_effects.models.training.backend").preload()


def _run_job(
    arguments: list[str], environment: dict[str, str], streams: list[int], listener: socket.socket
) -> None:
    listener.close()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for received, own in zip(streams, STREAMS, strict=True):
        os.dup2(received, own)
        os.close(received)
    sys.stdin = os.fdopen(0, closefd=False)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None  # Snakemake sets TMPDIR for each job
    import_module(JOB_MODULE).main(*arguments)


def _report_status(job: BaseProcess, client: socket.socket) -> None:
    """Wait for a job to end, and send its exit status in the way that a shell reports it."""
    job.join()
    status = job.exitcode or 0
    job.close()
    with client, suppress(ConnectionError):
        client.sendall(bytes([128 - status if status < 0 else status]))


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), needs_keras=sys.argv[2] == "1")
