"""A new format is one module and one line in `FORMATS`. This adds one to a copy of the package."""

import os
import shutil
import subprocess
import sys

import layouts

from nilm_effects.files import PACKAGE, SHIPPED

MODULE = """
import pandas as pd

from nilm_effects.datasets import HouseFiles, Inventory, MeterInfo, Readings


def houses(source):
    return [HouseFiles(file.stem, [file]) for file in sorted(source.path.glob("*.toy"))]


def inventory(source, house):
    return Inventory({meter: MeterInfo() for meter in ("aggregate", "dishwasher")})


def read(source, house):
    rows = pd.read_feather(house.files[0])
    yield Readings(rows.index.as_unit("ns").asi8, {m: rows[m].to_numpy() for m in rows})


def read_characteristics(source):
    return pd.DataFrame({"cats": [2]}, ["1"])
"""
# The report is left out, because it quotes the citations in the table.
HASHES = """
from nilm_effects.pipeline.stages import STAGES
from nilm_effects.studies.code_hashes import hash_stage
from nilm_effects.registry.formats import FORMATS

# These two only describe finished work, and reach the planner, which knows every format.
stages = [module for stage, module in STAGES.items() if stage not in ("report", "provenance")]
readers = [f"nilm_effects.datasets.formats.{name}" for name in FORMATS if name != "toy"]
print(hash_stage(*stages, *readers))
"""


def test_a_new_format_is_detected_and_planned_and_reruns_no_other_work(tmp_path):
    package = tmp_path / "src" / PACKAGE.name
    shutil.copytree(PACKAGE, package)
    for name in ("Snakefile", "config", "profiles", "workflow"):
        (tmp_path / name).symlink_to(SHIPPED / name)
    (project := tmp_path / "project" / "data").mkdir(parents=True)
    layouts.plain(20_000).to_feather(project / "1.toy")

    def python(*args):
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        done = subprocess.run(
            [sys.executable, *args],
            cwd=project.parent,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    before = python("-c", HASHES)
    (package / "datasets/formats/toy.py").write_text(MODULE)
    table, start = package / "registry/formats.py", "FORMATS = {\n"
    table.write_text(table.read_text().replace(start, start + '    "toy": DataFormat("Toys"),\n'))

    assert python("-c", HASHES) == before
    assert "dishwasher" in python("-m", "nilm_effects", "inspect", "data")
    assert "1 house in the toy format" in python("-m", "nilm_effects", "init", "data")
    assert "There are: cats" in (project.parent / "nilm-effects.yaml").read_text()
    assert "train" in python("-m", "nilm_effects", "run", "--dry-run")
