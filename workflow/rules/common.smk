import shlex
import sys

from nilm_effects.errors import UserError
from nilm_effects.studies.plan import make_plan
from nilm_effects.studies.wiring import SERIES, Wiring

STAGE = f"{shlex.quote(sys.executable)} -m nilm_effects.studies"

try:
    origins = workflow.overwrite_configfiles or workflow.configfiles
    plan = make_plan(config, ", ".join(map(os.path.relpath, origins)))
except UserError as error:
    sys.exit(f"Error: {error}")

wiring = Wiring(plan)

for study, step in plan.waiting.items():
    print(f"The study '{study}' is waiting for its data. {step}", file=sys.stderr)


wildcard_constraints:
    study="[A-Za-z][^/]*",
    dataset="[^/]+",
    house="[^/]+",
    appliance="[^/]+",
    what="[^/]+",
    period="[^/]+",
    key="[0-9a-f]+",
    model="[^/]+",


def each_job(*patterns):
    """An input function: these files of every job in the study."""
    return lambda w: [path for pattern in patterns for path in wiring.paths(pattern, w.study)]


def each_house(*patterns):
    """The same for every house of a requirements study."""
    return lambda w: [path for pattern in patterns for path in wiring.of_houses(pattern, w.study)]


def each_sweep(pattern):
    return lambda w: wiring.of_sweeps(pattern, w.study)


def tables(*names):
    return [f"results/{{study}}/{name}.csv" for name in names]


def one_of(studies):
    return "|".join(studies) or "(?!)"
