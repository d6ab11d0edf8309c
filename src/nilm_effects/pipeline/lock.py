"""Allows one run at a time in a folder. Unlike Snakemake's, these locks end with their process."""

import fcntl
import os
import sys
from pathlib import Path
from uuid import uuid4

from nilm_effects.errors import UserError
from nilm_effects.files import SCRATCH, open_lock, remove, require_disk_space, take_lock, write_text

RESULTS = Path("results")
RUN, JOBS = RESULTS / "_logs" / "run.lock", RESULTS / "_logs" / "jobs.lock"


def claim_folder() -> None:
    """Lock the results folder while this process lives, and clear up after a killed run."""
    require_disk_space(RESULTS)
    if not take_lock(open_lock(RUN), fcntl.LOCK_EX | fcntl.LOCK_NB):
        raise UserError(
            f"{RESULTS.absolute()}: another run is working here. Let it finish or stop it, and "
            "then give this command again."
        )
    jobs = open_lock(JOBS)
    if not take_lock(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB):
        print("Waiting for jobs that a stopped run has left running.", file=sys.stderr)
        take_lock(jobs, fcntl.LOCK_EX)
    os.close(jobs)
    for scratch in sorted(RESULTS.rglob(f"{SCRATCH}.*")):
        remove(scratch)
    _distrust_if_moved()


def _distrust_if_moved() -> None:
    """Make every job rerun if `results/` and `.snakemake/` do not belong together.

    Snakemake records in `.snakemake/` how each result was made, and takes a result without a record
    as up to date. Removing a job's timing file reruns the job, but no fit that is in the cache.
    """
    marks = [RUN.with_name("mark"), Path(".snakemake/nilm-effects")]
    if not all(map(Path.exists, marks)) or len({mark.read_text() for mark in marks}) > 1:
        for pattern in ("_cache/data/**/*.json", "*/jobs/**/*.json", "*/sweeps/**/sweep.json"):
            for timing in list(RESULTS.glob(pattern)):
                timing.unlink()
        token = uuid4().hex
        for mark in marks:
            write_text(mark, token)


def join_run() -> None:
    """Show that this job is at work, so that a new run waits for it if its own run is killed."""
    take_lock(open_lock(JOBS), fcntl.LOCK_SH)
