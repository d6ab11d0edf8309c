"""Runs one job: `python -m nilm_effects.studies STAGE SETTINGS --log FILE --NAME PATH ...`.

A stage is a module here with a function `run`. Its arguments are the keys of SETTINGS, a JSON
object, and the named paths.
"""

import argparse
import json
import resource
import sys
import time
from importlib import import_module
from inspect import signature
from pathlib import Path

from pydantic import validate_call

from nilm_effects.errors import UserError
from nilm_effects.files import write_text


def main(stage: str, settings_json: str, *flags: str) -> None:
    began = time.monotonic()
    run = import_module(f"nilm_effects.studies.{stage}").run
    settings = json.loads(settings_json)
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
        validate_call(run)(**settings, **paths)
    except (UserError, OSError) as error:
        write_text(log, f"Error: {error}\n")  # which Snakemake shows once the run has stopped
        sys.exit(f"Error: {error}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = round(peak / (2**20 if sys.platform == "darwin" else 2**10))
    record = {"stage": stage, "seconds": round(time.monotonic() - began, 2), "peak_mb": peak_mb}
    write_text(log, json.dumps(record) + "\n")
    if timing:
        write_text(timing, json.dumps(record) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
