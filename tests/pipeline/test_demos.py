"""The shipped config, as `make` runs it, but with one of the four households models."""

import pandas as pd
import pytest
import yaml
from projects import Project

from nilm_effects.files import SHIPPED


def test_the_demos_recover_what_was_planted(tmp_path):
    (tmp_path / "nilm-effects.yaml").write_text("studies: {demo_households: {models: [fcn]}}")
    Project(tmp_path).command("run")
    shipped = yaml.safe_load((SHIPPED / "config/config.yaml").read_text())
    planted = shipped["datasets"]["demo"]["simulation"]["use_pct"]["occupants"]
    results = tmp_path / "results"
    effects = pd.read_csv(results / "demo_households/effects.csv", index_col="term")
    assert effects.effect_pct["occupants"] == pytest.approx(planted, rel=0.4)
    found = pd.read_csv(results / "demo_households/overall.csv").query("not pooled")
    strongest = found.loc[found.p.idxmin()]
    assert strongest.term == "occupants"
    assert strongest.low_pct < planted < strongest.high_pct
    assert pd.read_csv(results / "demo_households/skill.csv").skill.min() > 0.2
    needs = pd.read_csv(results / "demo_requirements/requirements.csv", index_col="appliance")
    assert needs.rate_hz["television"] >= 1

    contrasts = pd.read_csv(
        results / "demo_experiment/contrasts.csv", index_col=["factor", "level"]
    )
    assert contrasts.supported["solar_kwp", 4]
    assert contrasts.effect_pct["solar_kwp", 4] > 5 * abs(contrasts.effect_pct["resolution_wh", 1])
    assert len(list(results.glob("_cache/fits/*.npz"))) == 8  # which the two demos share
    assert "Adding 4 kWp of simulated solar raises" in (results / "answers.txt").read_text()
