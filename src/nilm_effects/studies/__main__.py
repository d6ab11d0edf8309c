"""Runs one job: `python -m nilm_effects.studies STAGE --log FILE --NAME PATH ... < SETTINGS`.

A stage is a module here with a function `run`. Its arguments are the named paths and the keys of
SETTINGS, a JSON object that may be longer than a command's argument can.
"""

import argparse
import json
import resource
import sys
import time
from contextlib import suppress
from importlib import import_module
from inspect import signature
from pathlib import Path

from pydantic import validate_call

from nilm_effects.errors import UserError
from nilm_effects.files import write_text
from nilm_effects.studies.lock import join_run


def main(stage: str, *flags: str) -> None:
    began = time.monotonic()
    run = import_module(f"nilm_effects.studies.{stage}").run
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

    try:
        join_run()
        validate_call(run)(**settings, **paths)
        for path in filter(None, (timing, log)):
            write_text(path, _record(stage, time.monotonic() - began))
    except (UserError, OSError) as error:
        with suppress(UserError):  # the disk may be full
            write_text(log, f"Error: {error}\n")  # which Snakemake shows once the run has stopped
        sys.exit(f"Error: {error}")


def _record(stage: str, seconds: float) -> str:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = round(peak / (2**20 if sys.platform == "darwin" else 2**10))
    return json.dumps({"stage": stage, "seconds": round(seconds, 2), "peak_mb": peak_mb}) + "\n"


if __name__ == "__main__":
    main(*sys.argv[1:])
