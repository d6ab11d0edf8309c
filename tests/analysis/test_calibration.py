"""A quick run of benchmarks/calibration.py. A bound is its target, within sampling error."""

import calibration
import numpy as np
import pytest
from calibration import PAPER, made_up, planted, supported

DRAWS = 500


def error(share):
    return 2 * np.sqrt(share * (1 - share) / DRAWS)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_noise_is_seldom_a_finding_whatever_its_shape(rng):
    shares = {
        name: supported(homes, logs).any(axis=1).mean()
        for name, homes, logs in calibration.noises(DRAWS, rng)
    }
    assert len(shares) == 18
    assert max(shares.values()) < 0.05 + error(0.05), shares


def test_stepwise_keeps_a_term_in_about_half_of_pure_noise_as_the_report_warns(rng):
    kept = calibration.papers(PAPER, rng.normal(0, 0.5, (DRAWS, 11)))
    assert kept.any(axis=1).mean() == pytest.approx(0.49, abs=error(0.49))


def test_planted_effects_are_found_and_covered(rng):
    assert supported(PAPER, planted(PAPER, 100, 0.35, DRAWS, rng)).occupants.mean() >= 0.6
    logs = planted(homes := made_up(40), 40, 0.6, DRAWS, rng)
    assert supported(homes, logs).occupants.mean() >= 0.85
    assert 0.93 <= calibration.covered(homes, logs, 40) <= 0.97


@pytest.mark.parametrize("errors", ["normal", "exponential"])
def test_prediction_intervals_cover_new_homes(rng, errors):
    assert 0.93 <= calibration.predicted(PAPER, errors, DRAWS, rng) <= 0.97


def test_a_planned_study_has_its_power(rng):
    assert calibration.planned(made_up(40), DRAWS, rng) == pytest.approx([0.8, 0.8], abs=0.05)
