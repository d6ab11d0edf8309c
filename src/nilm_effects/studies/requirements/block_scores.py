"""Scores a model's predictions for the test blocks of one house."""

import numpy as np

from nilm_effects import metrics
from nilm_effects.config.requirements import Requirements
from nilm_effects.preprocessing.blocks.storage import Blocks
from nilm_effects.preprocessing.usable import find_house_rule

DETECTION = [metrics.f1, metrics.precision, metrics.recall]
ERRORS = [metrics.mae, metrics.rmse, metrics.nrmse, metrics.nde, metrics.sae]


def score_blocks(
    blocks: Blocks, appliance: str, study: Requirements, predicted: dict[str, np.ndarray]
) -> dict[str, float]:
    """Return the house's scores, weighted back to its true ratio of on to off blocks.

    `predicted` has the model's output for each metric by which it is judged. For `mae_wh`, that
    is each block's energy in Wh. For `auroc`, it is a score that is higher if the block is on.
    """
    to_watts, own = 3600 / study.block_s, blocks.metadata["appliances"][appliance]

    def compare(values: np.ndarray, threshold: float) -> metrics.Comparison:
        truth_w, on = blocks.energy_wh * to_watts, blocks.on
        return metrics.Comparison(truth_w, values, on, on, values > threshold, blocks.weights)

    if "mae_wh" in predicted:
        rule = find_house_rule(
            blocks.metadata, appliance, study.block_s, thresholds_w=study.thresholds_w
        )
        rows = compare(predicted["mae_wh"] * to_watts, rule.threshold_w)
        found = {compute.__name__: compute(rows) for compute in ERRORS + DETECTION}
        found["mae_wh"] = found["mae"] / to_watts
    else:  # a classifier's score is above 0 if it finds the block on
        rows = compare(predicted["auroc"], 0)
        found = {compute.__name__: compute(rows) for compute in DETECTION}
    mean_w = metrics.mean_power(rows)
    return found | {
        "auroc": metrics.auroc(compare(predicted["auroc"], 0) if "auroc" in predicted else rows),
        "mean_power": mean_w,
        "mean_wh": mean_w / to_watts,
        "activations": own["activations"],
        "energy_share": metrics.ratio(mean_w, blocks.metadata["means"][0]),
        "test_rows": len(blocks.on),
    }


def median_energy_wh(houses: list[Blocks]) -> float:
    """Return the median energy of these houses' blocks, at their true ratio of on to off."""
    energy_wh = np.concatenate([blocks.energy_wh for blocks in houses])
    weights = np.concatenate([blocks.weights for blocks in houses])
    return float(np.quantile(energy_wh, 0.5, weights=weights, method="inverted_cdf"))


def constant_mae_wh(blocks: Blocks, constant_wh: float) -> float:
    return float(np.average(abs(blocks.energy_wh - constant_wh), weights=blocks.weights))
