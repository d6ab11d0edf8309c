"""Jobs that are forked from the run's server behave like ordinary processes."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from nilm_effects.pipeline import fork_client

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the server")

# Python runs this at every start. It adds a stage that notes its process and then does `action`.
ADD_STAGE = "from nilm_effects.pipeline import stages; stages.STAGES['probe'] = 'probe'"
PROBE = """
import json, os, time
from pathlib import Path
from nilm_effects.errors import UserError

IMPORTED_BY, calls = os.getpid(), []

def run(action: str, out: Path):
    calls.append(action)
    found = {"imported_by": IMPORTED_BY, "pid": os.getpid(), "calls": calls}
    out.write_text(json.dumps(found | {"mark": os.environ["MARK"]}))
    exec(action)
"""
RUN = "from nilm_effects.pipeline import fork_server as f; import os; f.start(False); "
RUN += "print(os.environ[f.ADDRESS], flush=True); input()"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The folder and the environment of a run that has started its server."""
    folder = tmp_path_factory.mktemp("run")
    (folder / "sitecustomize.py").write_text(ADD_STAGE)
    (folder / "probe.py").write_text(PROBE)
    path = os.pathsep.join([str(folder), *sys.path])
    environment = os.environ | fork_client.ONE_THREAD | {"PYTHONPATH": path}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", RUN], cwd=folder, env=environment, **pipes) as run:
        address = run.stdout.readline().strip()
        yield folder, environment | {fork_client.ADDRESS: address}
        run.communicate("\n")
    assert not Path(address).parent.exists()


def start_job(server, name, action="pass", **variables):
    folder, environment = server
    command = [sys.executable, "-m", "nilm_effects.pipeline", "probe", "--log", f"{name}.log"]
    job = subprocess.Popen(
        [*command, "--out", name],
        cwd=folder,
        env=environment | {"MARK": name} | variables,
        stdin=subprocess.PIPE,
        text=True,
    )
    with job.stdin:
        json.dump({"action": action, "rerun_on": []}, job.stdin)
    return job


def finish_job(server, name, **variables):
    assert start_job(server, name, **variables).wait() == 0
    return json.loads((server[0] / name).read_text())


def test_jobs_share_one_import_but_no_state(server):
    first, second = finish_job(server, "first"), finish_job(server, "second")
    assert first["imported_by"] == second["imported_by"] not in (first["pid"], second["pid"])
    assert (second["calls"], second["mark"]) == (["pass"], "second")


@pytest.mark.parametrize("variables", [{"OMP_NUM_THREADS": "2"}, {fork_client.ADDRESS: "gone"}])
def test_a_job_with_more_threads_or_with_no_server_runs_by_itself(server, variables):
    found = finish_job(server, "alone", **variables)
    assert found["imported_by"] == found["pid"]


@pytest.mark.parametrize(
    ("action", "status", "logged"),
    [
        ("raise UserError('bad data')", 1, "Error: bad data"),
        ("1 / 0", 1, "ZeroDivisionError"),
        ("print('big', flush=True); os.kill(os.getpid(), 9)", 137, "big"),
    ],
)
def test_a_failure_reaches_the_exit_status_and_the_log(server, action, status, logged):
    assert start_job(server, "failing", action).wait() == status
    assert logged in (server[0] / "failing.log").read_text()


def test_killing_the_command_kills_its_job(server):
    command, noted = start_job(server, "slow", "time.sleep(600)"), server[0] / "slow"
    while not (noted.exists() and noted.read_text()):
        assert command.poll() is None
        time.sleep(0.02)
    command.send_signal(signal.SIGKILL)
    command.wait()
    finish_job(server, "later")  # the server has seen the kill before it takes this one
    assert not Path("/proc", str(json.loads(noted.read_text())["pid"])).exists()
