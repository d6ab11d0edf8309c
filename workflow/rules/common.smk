import logging
import shlex
import sys

from snakemake.utils import update_config

from nilm_effects.config.file import OWN, require_readable
from nilm_effects.errors import UserError
from nilm_effects.studies.lock import claim_folder
from nilm_effects.studies.needs import Needs
from nilm_effects.studies.plan import make_plan
from nilm_effects.studies.wiring import INSPECTION, SERIES, Wiring

STAGE = f"{shlex.quote(sys.executable)} -m nilm_effects.studies"
REPORT, EARLIER = Path("results/report.html"), Path("results/report.earlier.html")
logging.raiseExceptions = False  # or a full disk gives a traceback for each line of the log

try:
    origins = workflow.overwrite_configfiles or list(filter(Path.exists, [OWN]))
    found = [require_readable(Path(origin)) for origin in origins]
    if origins == [OWN] and not workflow.overwrite_configfiles:
        update_config(config, found[0])
        update_config(config, workflow.config_settings.overwrite_config)
    plan = make_plan(config, ", ".join(map(os.path.relpath, origins or workflow.configfiles)))
    wiring = Wiring(plan)
    if workflow.is_main_process and not workflow.output_settings.dryrun:
        claim_folder()
except (UserError, OSError) as error:
    sys.exit(f"Error: {error}")

needs = Needs(wiring)

for study, step in plan.waiting.items():
    print(f"The study '{study}' is waiting for its data. {step}", file=sys.stderr)


onsuccess:
    if REPORT.exists():
        EARLIER.unlink(missing_ok=True)


onerror:
    if REPORT.exists():
        REPORT.replace(EARLIER)
    print(
        "The run did not finish, so there is no new report. What it finished is kept: mend the "
        "cause above, and give the same command again.",
        file=sys.stderr,
    )


wildcard_constraints:
    study="[A-Za-z][^/]*",
    dataset="[^/]+",
    house="[^/]+",
    appliance="[^/]+",
    what="[^/]+",
    period="[^/]+",
    key="[0-9a-f]+",
    model="[^/]+",


def each_job(pattern):
    """An input function: this file of every job in the study."""
    return lambda w: wiring.paths(pattern, w.study)


def each_house(pattern):
    """The same for every house of a requirements study."""
    return lambda w: wiring.of_houses(pattern, w.study)


def each_sweep(pattern):
    return lambda w: wiring.of_sweeps(pattern, w.study)


def tables(*names):
    return [f"results/{{study}}/{name}.csv" for name in names]


def one_of(studies):
    return "|".join(studies) or "(?!)"
