"""Runs one job: `python -m nilm_effects.pipeline STAGE --log FILE --NAME PATH ... < SETTINGS`.

A stage is a module with a function `run`, which is given the named paths and the keys of
SETTINGS, a JSON object that may be longer than a command's argument can.
"""

import argparse
import json
import os
import resource
import sys
import time
from importlib import import_module
from inspect import signature
from pathlib import Path

from pydantic import validate_call

from nilm_effects.errors import UserError
from nilm_effects.files import write_text
from nilm_effects.pipeline.lock import join_run
from nilm_effects.pipeline.stages import STAGES
from nilm_effects.progress import shows_jobs
from nilm_effects.startup import fast_imports
from nilm_effects.studies import fit_cache


def main(stage: str, *flags: str) -> None:
    began = time.monotonic()
    with fast_imports():
        run = import_module(STAGES[stage]).run
    settings = json.load(sys.stdin.buffer)
    del settings["rerun_on"]  # it is there only so that Snakemake sees a change

    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--timing", type=Path)
    for name, parameter in signature(run).parameters.items():
        if name not in settings:
            parser.add_argument(
                f"--{name}", nargs="*" if parameter.annotation == list[Path] else None
            )
    paths = vars(parser.parse_args(flags))
    log, timing = paths.pop("log"), paths.pop("timing")

    terminal = os.fdopen(os.dup(sys.stderr.fileno()), "w")
    try:
        join_run()
        if not shows_jobs():
            _send_output_to(log)
        validate_call(run)(**settings, **paths)
        if timing:
            write_text(timing, _record(stage, time.monotonic() - began))
    except (UserError, OSError) as error:
        try:
            with log.open("a", encoding="utf-8") as file:  # the run repeats this at its end
                print(f"Error: {error}", file=file)
        except OSError:  # the disk is full
            print(f"Error: {error}", file=terminal, flush=True)
        sys.exit(1)


def _send_output_to(log: Path) -> None:
    """Redirect the file descriptors, which also catches native libraries and child processes."""
    log.parent.mkdir(parents=True, exist_ok=True)
    log.unlink(missing_ok=True)
    with log.open("a") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())


def _record(stage: str, seconds: float) -> str:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = round(peak / (2**20 if sys.platform == "darwin" else 2**10))
    record = {"stage": stage, "seconds": round(seconds, 2), "peak_mb": peak_mb}
    return json.dumps(record | {"reused_fits": sum(fit_cache.reused.values())}) + "\n"
