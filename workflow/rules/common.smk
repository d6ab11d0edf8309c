import logging
import shlex
import sys

from snakemake.utils import update_config

from nilm_effects.startup import fast_imports

with fast_imports():
    from nilm_effects.config.file import OWN, require_readable
    from nilm_effects.errors import UserError
    from nilm_effects.pipeline import fork_server
    from nilm_effects.pipeline.estimate import Estimator
    from nilm_effects.pipeline.job_settings import INSPECTION, SERIES, JobSettings
    from nilm_effects.pipeline.lock import claim_folder
    from nilm_effects.pipeline.resources import JobResources
    from nilm_effects.pipeline.terminal import ANSWERS, REPORT, Terminal
    from nilm_effects.studies.plan import make_plan, needs_keras

STAGE = f"{shlex.quote(sys.executable)} -m nilm_effects.pipeline"
EARLIER = Path("results/report.earlier.html")
logging.raiseExceptions = False  # or a full disk gives a traceback for each line of the log

try:
    origins = workflow.overwrite_configfiles or list(filter(Path.exists, [OWN]))
    # Snakemake has read the files too, but its YAML parser turns the house 010 into 8.
    values = (
        {} if workflow.config_settings.replace_workflow_config else require_readable(SHIPPED_CONFIG)
    )
    for origin in origins:
        update_config(values, require_readable(Path(origin)))
    update_config(values, workflow.config_settings.config)
    plan = make_plan(values, ", ".join(map(os.path.relpath, origins or [SHIPPED_CONFIG])))
    job_settings = JobSettings(plan)
    if workflow.is_main_process and not workflow.output_settings.dryrun:
        claim_folder()
    if not workflow.output_settings.dryrun:
        fork_server.start(needs_keras(plan))
except (UserError, OSError) as error:
    sys.exit(f"Error: {error}")

job_resources = JobResources(job_settings)
terminal = Terminal(workflow, Estimator(workflow, job_settings))

for study, step in plan.waiting.items():
    print(f"The study '{study}' is waiting for its data. {step}", file=sys.stderr)
for sentences in plan.not_read.values():
    for sentence in sentences:
        print(sentence, file=sys.stderr)


onstart:
    # Snakemake's default limit of 100 job starts a second adds a repeating timer for every job that
    # ends. After a few hundred jobs, these timers keep a whole core busy. A user's own limit stays.
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None
    terminal.start()


onsuccess:
    if REPORT.exists():
        EARLIER.unlink(missing_ok=True)
    terminal.succeed()


onerror:
    if REPORT.exists():
        REPORT.replace(EARLIER)
    ANSWERS.unlink(missing_ok=True)
    terminal.fail(log)


wildcard_constraints:
    study="[A-Za-z][^/]*",
    dataset="[^/]+",
    house="[^/]+",
    appliance="[^/]+",
    period="[^/]+",
    key="[0-9a-f]+",
    model="[^/]+",


def each_job(pattern):
    """Return an input function that gives this file of every training job in a study."""
    return lambda w: job_settings.paths(pattern, w.study)


def each_house(pattern):
    """Return an input function that gives this file of every house in a requirements study."""
    return lambda w: job_settings.of_houses(pattern, w.study)


def each_sweep(pattern):
    return lambda w: job_settings.of_sweeps(pattern, w.study)


def tables(*names):
    return [f"results/{{study}}/{name}.csv" for name in names]


def one_of(studies):
    return "|".join(studies) or "(?!)"
