"""One run at a time in a folder. These locks, unlike Snakemake's, end with their process."""

import atexit
import errno
import fcntl
import os
import sys
from pathlib import Path

from nilm_effects.errors import UserError
from nilm_effects.files import SCRATCH, remove

RESULTS = Path("results")
RUN, JOBS = RESULTS / "_logs" / "run.lock", RESULTS / "_logs" / "jobs.lock"


def claim_folder() -> None:
    """For as long as this process lives. Clears up after a run that was killed."""
    run = _opened(RUN)
    if not _locked(run, fcntl.LOCK_EX | fcntl.LOCK_NB):
        raise UserError(
            f"{RESULTS.absolute()}: another run is working here. Let it finish or stop it, and "
            "then give this command again."
        )
    jobs = _opened(JOBS)
    if not _locked(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB):
        print("Waiting for jobs that a stopped run has left running.", file=sys.stderr)
        _locked(jobs, fcntl.LOCK_EX)
    os.close(jobs)
    if os.fstat(run).st_size:
        for scratch in sorted(RESULTS.rglob(f"{SCRATCH}.*")):
            remove(scratch)
    os.ftruncate(run, 1)  # until a clean end; a hole takes no room on a full disk
    atexit.register(_finish, run)


def join_run() -> None:
    """A job says that it is at work, in case it outlives its run."""
    _locked(_opened(JOBS), fcntl.LOCK_SH)


def _finish(run: int) -> None:
    os.ftruncate(run, 0)


def _opened(path: Path) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)


def _locked(descriptor: int, how: int) -> bool:
    try:
        fcntl.flock(descriptor, how)
    except BlockingIOError:
        return False
    except OSError as error:  # some clusters' disks have no locks
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
    return True
