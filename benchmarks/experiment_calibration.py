"""How often is an experiment wrong, and how often does it find an effect?

    python benchmarks/experiment_calibration.py [HOUSES_IN_THE_POPULATION] [EXPERIMENTS]

A population of simulated homes goes through the real factors, with the model `co` retrained at each
level. Each experiment then draws 11 of these homes. A level's true effect is the population's.

A placebo adds a car charger to both sides of the comparison, with other random habits on each. Its
effect varies between houses, and is 0 on average.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from nilm_effects.analysis.experiment.contrasts import contrast_houses, log_ratio, paired_t_test
from nilm_effects.analysis.experiment.one_house import estimate_interval
from nilm_effects.config.datasets import Simulation
from nilm_effects.config.households import Training
from nilm_effects.datasets.simulator.homes import readings
from nilm_effects.models.training import baseline_trainer
from nilm_effects.models.training.recipes import Fit
from nilm_effects.preprocessing.factors import CHANGES
from nilm_effects.preprocessing.factors.home import Home
from nilm_effects.preprocessing.rows import Rows
from nilm_effects.preprocessing.series import DAY_NS
from nilm_effects.registry.factors import Factor

HOUSES, PERIOD_S, TRAINING_DAYS, PLACEBOS = 11, 300, 14, 4
LEVELS = {"solar_kwp": 4, "ev_kw": 7, "resolution_wh": 100, "lost_pct": 20}
CASE = {"appliance": "dishwasher", "period_s": PERIOD_S, "model": "co"}


def simulate(house: int, test_days: int) -> Home:
    simulation = Simulation(days=TRAINING_DAYS + test_days, period_s=PERIOD_S)
    (chunk,) = readings(simulation, house)
    known = ~np.isnan(chunk.power_w["dishwasher"])
    time_ns, plugs_w = chunk.time_ns[known], {"dishwasher": chunk.power_w["dishwasher"][known]}
    cut = int(time_ns.searchsorted(time_ns[0] + TRAINING_DAYS * DAY_NS))
    aggregate_w, rng = chunk.power_w["aggregate"][known], np.random.default_rng(house)
    return Home(str(house), time_ns, PERIOD_S, aggregate_w, plugs_w, cut, rng, (52.8, -1.2))


def score_test_rows(home: Home) -> np.ndarray:
    """Train `co`, and return its absolute error in each test row."""
    rows, cut = (
        Rows(home.time_ns, home.aggregate_w, home.plugs_w["dishwasher"]),
        home.first_test_row,
    )
    fit, validation = Fit("co", 0, Training(), PERIOD_S, 10), int(0.85 * cut)
    model, _ = baseline_trainer.train(fit, rows[:validation], rows[validation:cut], "")
    return np.abs(model(rows.bins, rows.aggregate_w)[:, 0] - rows.appliance_w)[cut:]


def measure_population(size: int) -> pd.DataFrame:
    """Return the log ratio of the MAE by house and level."""
    rows = []
    for house in range(1, size + 1):
        home = simulate(house, 14)
        mae = {
            name: score_test_rows(CHANGES[name](home, level)).mean()
            for name, level in LEVELS.items()
        }
        unchanged = score_test_rows(home).mean()
        row = {name: log_ratio(value, unchanged) for name, value in mae.items()}
        cars = [
            score_test_rows(CHANGES["ev_kw"](replace(home, rng=rng), 7)).mean()
            for rng in home.rng.spawn(1 + PLACEBOS)
        ]
        rows.append(
            row | {f"placebo {n}": log_ratio(cars[n], cars[0]) for n in range(1, len(cars))}
        )
    return pd.DataFrame(rows, dtype=float)


def contrast(log_ratios: pd.DataFrame) -> pd.DataFrame:
    """Return the table `contrasts` for log ratios by house and level."""
    pairs = log_ratios.melt(var_name="level", value_name="log_ratio").assign(
        **CASE, factor="f", fold=0
    )
    table = contrast_houses(pairs, pairs, {"f": Factor("", "")}, {"f": list(log_ratios)}, "mae")
    return table.set_index("level")


def error_rates(population: pd.DataFrame, experiments: int) -> dict[str, float]:
    rng, placebos = np.random.default_rng(0), population.filter(like="placebo").columns
    truth_pct = 100 * np.expm1(population.mean())
    truth_pct[placebos] = 0
    found = []
    for _ in range(experiments):
        houses = population.iloc[rng.integers(len(population), size=HOUSES)]
        table, null = contrast(houses), houses[placebos]
        planted = contrast(null.assign(planted=rng.normal(np.log(1.25), 0.15, HOUSES)))
        covers = (table.low_pct <= truth_pct) & (truth_pct <= table.high_pct)
        found.append(
            {
                "any false effect, placebos only": contrast(null).supported.any(),
                "any false effect, beside true ones": table.supported[placebos].any(),
                "+25% found, beside the placebos": planted.supported["planted"],
                "coverage, all levels": covers.mean(),
                "coverage, placebos": covers[placebos].mean(),
            }
            | {f"coverage, {name}": covers[name] for name in LEVELS}
        )
    return pd.DataFrame(found).mean().to_dict()


def coverage_with_folds(experiments: int, fold_sd: float, clustered: bool) -> float:
    """Return the coverage for 20 houses in 5 folds, where each fold's model has its own luck."""
    rng, folds = np.random.default_rng(0), np.arange(20) % 5
    draws = (
        rng.normal(0, 0.15, (experiments, 20)) + rng.normal(0, fold_sd, (experiments, 5))[:, folds]
    )
    return float(np.mean([paired_t_test(draw, folds * clustered).p > 0.05 for draw in draws]))


def coverage_in_one_house(houses: int, test_days: int) -> float:
    """Return how often the interval from some test days covers solar's effect over 600 days."""
    covers = []
    for house in range(1, houses + 1):
        home = simulate(house, 600)
        errors_w = np.array([score_test_rows(home), score_test_rows(CHANGES["solar_kwp"](home, 4))])
        truth_pct = 100 * (errors_w[1].mean() / errors_w[0].mean() - 1)
        days = home.time_ns[home.first_test_row :] // DAY_NS
        for _ in range(20):  # the days are drawn at random, so that seasons do not count
            rows = np.isin(days, home.rng.choice(np.unique(days), test_days, replace=False))
            own_w = errors_w[:, rows]
            low, high = estimate_interval(lambda kept, w=own_w: w[:, kept].mean(axis=1), days[rows])
            covers.append(low <= truth_pct <= high)
    return float(np.mean(covers))


def main(size: int = 400, experiments: int = 1000) -> None:
    rates = error_rates(measure_population(size), experiments)
    for fold_sd in (0, 0.1):
        for clustered in (False, True):
            name = f"coverage, folds' luck {fold_sd}, {'clustered' if clustered else 'by house'}"
            rates[name] = coverage_with_folds(4 * experiments, fold_sd, clustered)
    for days in (5, 30):
        rates[f"coverage in one house, {days} test days"] = coverage_in_one_house(size // 20, days)
    for name, rate in rates.items():
        print(f"{name}: {rate:.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
