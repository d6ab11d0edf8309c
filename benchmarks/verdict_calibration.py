"""Measure how often a requirements study asserts something false, and how often it names a rate.

    .venv/bin/python benchmarks/verdict_calibration.py [--draws N]

Each draw is a simulated study of four rates. The slowest is too slow for every home, and the second
is the slowest that is adequate. In the first table, a tenth of homes also lose 0.4 of AUROC at the
second rate. The truth is the fraction of adequate homes in a very large population.
"""

import argparse

import numpy as np
import pandas as pd

from nilm_effects.analysis.requirements.axes import RATE
from nilm_effects.analysis.requirements.curves import Curve
from nilm_effects.analysis.requirements.sufficiency import (
    MOST_HOMES,
    count_adequate,
    decide_verdict,
)
from nilm_effects.config.requirements import SufficiencyCriteria

MEANS, RULES = np.array([0.75, 0.9, 0.9, 0.9]), SufficiencyCriteria()
POINTS = pd.DataFrame({"period_s": [900, 300, 60, 10]})


def draw_curve(rng: np.random.Generator, houses: int, failing: float, gap_sd: float) -> Curve:
    """`gap_sd` is the standard deviation of the difference between two rates in one home."""
    scores = MEANS + rng.normal(0, 0.03, (houses, 1)) + rng.normal(0, gap_sd / 2**0.5, (houses, 4))
    scores[:, 1] -= 0.4 * (rng.random(houses) < failing)
    unused = np.ones(houses)
    return Curve({"metric": "auroc", "sweep": "rate"}, RATE, POINTS, scores, unused, unused)


def measure(houses: int, failing: float, gap_sd: float, draws: int) -> tuple[float, float]:
    """Return how often a study asserts something false, and how often it names the second rate."""
    rng, wrong, named = np.random.default_rng(houses), 0, 0
    population = draw_curve(rng, 200_000, failing, gap_sd).scores
    is_useful = population >= RULES.least_auroc
    truth = (is_useful & (population[:, -1:] - population <= RULES.auroc_tolerance)).mean(axis=0)
    for _ in range(draws):
        curve = draw_curve(rng, houses, failing, gap_sd)
        found, lows = decide_verdict(curve, RULES), count_adequate(curve, RULES).adequate_low
        wrong += (
            (found.enough is not None and lows[found.enough] > truth[found.enough])
            or (found.more_than is not None and truth[: found.more_than + 1].max() >= MOST_HOMES)
            or found.kind == "none_works"
        )
        named += found.enough == 1
    return wrong / draws, named / draws


def main(draws: int) -> None:
    print("| Houses | Something false is asserted | The second rate is named |\n|--:|--:|--:|")
    for houses in range(3, 41):
        wrong, named = measure(houses, 0.1, 0.01, draws)
        print(f"| {houses} | {wrong:.1%} | {named:.1%} |", flush=True)
    print("\n| No failing homes, 12 houses: SD of a gap | False | The slowest adequate is named |")
    print("|--:|--:|--:|")
    for gap_sd in (0.005, 0.01, 0.015, 0.02, 0.03):
        wrong, named = measure(12, 0, gap_sd, draws)
        print(f"| {gap_sd} | {wrong:.1%} | {named:.1%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    main(parser.parse_args().draws)
