"""Hands a job to the server of `fork_server.py`. Every job starts here, so it imports little."""

import json
import os
import signal
import socket

ADDRESS = "NILM_EFFECTS_FORK_SERVER"  # the environment variable with the socket's path
STREAMS = [0, 1, 2]
# Libraries read these when they are imported, so the server takes only jobs that have one thread.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def submit(arguments: list[str]) -> int | None:
    """Run a job in the server and return its exit status, or None if no server can take it."""
    if ADDRESS not in os.environ or not ONE_THREAD.items() <= os.environ.items():
        return None
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(os.environ[ADDRESS])
        except OSError:
            return None
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the job itself
        socket.send_fds(server, [b"\n"], STREAMS)
        server.sendall(json.dumps([arguments, dict(os.environ)]).encode() + b"\n")
        status = server.recv(1)
    return status[0] if status else 1
