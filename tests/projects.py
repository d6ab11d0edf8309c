"""A small project that tests run the workflow in."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import yaml

from nilm_effects.config.datasets import Simulation
from nilm_effects.datasets.simulator.write import write
from nilm_effects.files import SHIPPED

STUDY = {
    "kind": "households",
    "dataset": "homes",
    "terms": ["occupants"],
    "cases": [{"appliance": "washing_machine", "periods": [300]}],
    "models": ["dae", "s2p"],
    "training": {"epochs": 3, "window": 31},
}
DATA = "my {homes} $HOME 'x'"
OWN_MODELS = """
def build(window, units):
    import keras

    layers = keras.layers
    return keras.Sequential([layers.Flatten(), layers.Dense(units, "relu"), layers.Dense(1)])


class Mean:
    def __init__(self, params):
        self.fails_above = params.get("fails_above", 1e9)

    def partial_fit(self, train_main, train_appliances):
        import pandas

        ((self.name, frames),) = train_appliances
        assert [len(f) for f in frames] == [len(f) for f in train_main]
        self.mean = pandas.concat(frames)["power", "active"].mean()
        assert self.mean < self.fails_above, "too much"

    def disaggregate_chunk(self, test_mains):
        import pandas

        return [pandas.DataFrame({self.name: self.mean}, m.index) for m in test_mains]
"""


class Project:
    """A folder with data, a config and its own copy of the source, which tests may edit."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {"PYTHONPATH": str(folder / "tool/src")}
        del self.environment["KERAS_BACKEND"]  # which starting Keras in this process has set
        for part in ("src", "workflow", "config", "profiles", "data/published"):
            shutil.copytree(SHIPPED / part, folder / "tool" / part)
        shutil.copy(SHIPPED / "Snakefile", folder / "tool")
        (folder / "my_models.py").write_text(OWN_MODELS)
        write(Simulation(houses=3, days=10, period_s=60), folder / DATA, "table")

    def command(self, *args, succeeds=True):
        done = subprocess.run(
            [sys.executable, "-m", "nilm_effects", *args],
            cwd=self.folder,
            env=self.environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        assert "Traceback" not in done.stdout
        return done.stdout

    def run(
        self, *flags, run=("mine",), cleaning=(), plugins=(), succeeds=True, study=STUDY, **changes
    ):
        homes = {"format": "table", "path": DATA, "cleaning": dict(cleaning)}
        values = {
            "run": list(run),
            "datasets": {"homes": homes},
            "models": dict(plugins),
            "studies": {"mine": study | changes},
        }
        (self.folder / "mine.yaml").write_text(yaml.safe_dump(values))
        return self.command("run", *flags, "--configfile", "mine.yaml", succeeds=succeeds)

    def would_run(self, **changes):
        """The number of jobs of each rule, less those that always follow."""
        counts = re.findall(r"^([a-z_]+) +(\d+)$", self.run("--dry-run", **changes), re.M)
        always = ("all", "total", "provenance", "check", "collect_predictions")
        return {rule: int(count) for rule, count in counts if rule not in always}

    def training_jobs(self):
        return {"train": len(list(self.folder.glob("results/mine/jobs/train/*/*.json")))}

    def fits(self):
        return {
            p.name: p.stat().st_mtime_ns for p in self.folder.glob("results/_cache/fits/*.parquet")
        }

    def table(self, name):
        return pd.read_csv(self.folder / f"results/mine/{name}.csv")
