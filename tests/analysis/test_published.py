"""The analysis of the paper's scores, against what it prints and an independent computation."""

import numpy as np
import pandas as pd
import pytest

from nilm_effects.analysis import stepwise
from nilm_effects.files import PUBLISHED

CASE = ["appliance", "period_s"]


@pytest.fixture
def table(command):
    command("analyse", PUBLISHED / "mae.csv", PUBLISHED / "houses.csv", "--out", "out")
    return lambda name: pd.read_csv(f"out/{name}.csv")


@pytest.mark.parametrize("name", ["selection", "effects", "diagnostics"])
def test_the_expected_tables_are_reproduced(table, shared, name):
    right = pd.read_csv(shared / f"paper/expected_{name}.csv")
    ours = table(name)
    if name == "effects":
        ours["coefficient_log2"] = ours.coefficient / np.log(2)
        ours["effect_pct"] = ours.effect_pct.round(1)
    pd.testing.assert_frame_equal(ours[right.columns], right, atol=1e-4, rtol=0, check_dtype=False)


def test_the_printed_equations_are_ours_in_base_2(table):
    printed, ours = pd.read_csv(PUBLISHED / "printed_effects.csv"), table("effects")
    assert ours[[*CASE, "term"]].equals(printed[[*CASE, "term"]])
    np.testing.assert_allclose(ours.coefficient / np.log(2), printed.coefficient, atol=0.01)


def test_the_printed_selections_and_tests_are_ours(table):
    printed = pd.read_csv(PUBLISHED / "printed_diagnostics.csv")
    pd.testing.assert_frame_equal(
        table("diagnostics")[printed.columns], printed, atol=0.012, check_dtype=False
    )


def test_the_summary_is_the_papers_table_5(table):
    summary = table("summary").query("matters")
    assert set(zip(summary.appliance, summary.term, summary.sign, strict=True)) == {
        ("washing_machine", "occupants", 1),
        ("dishwasher", "occupants", 1),
        ("dishwasher", "dwelling_type=semi_detached", -1),
        ("microwave", "bedrooms", 1),
    }


def test_stepwise_keeps_a_term_in_about_half_of_pure_noise_as_the_report_warns():
    terms = stepwise.design(pd.read_csv(PUBLISHED / "houses.csv", index_col="house"))
    noise = np.random.default_rng(0).normal(size=(400, 11))
    assert 0.42 < np.mean([bool(stepwise.backward(y, terms, 0.1)[-1].terms) for y in noise]) < 0.56
