"""The full names of the models and the metrics, which the report gives before it abbreviates."""

from collections.abc import Iterable

from nilm_effects.metrics import METRICS
from nilm_effects.registry.models import BASELINES, BLOCK_MODELS, NETWORKS
from nilm_effects.report.formatting import words

MODELS = {
    name: row.profile.full_name for name, row in (BLOCK_MODELS | NETWORKS | BASELINES).items()
}
ABBREVIATED = {column: metric for column, metric in METRICS.items() if metric.short_name}
INTERVAL = {"95% interval": "a confidence interval: the range of values that agree with the data"}


def model_in_full(model: str) -> str:
    if model not in MODELS:
        return f"the model {model}"
    is_spelt_out = MODELS[model] == words(model)
    return f"the {MODELS[model]}" if is_spelt_out else f"the {MODELS[model]} ({model})"


def metric_name(column: str) -> str:
    return ABBREVIATED[column].short_name if column in ABBREVIATED else words(column)


def metric_in_full(column: str) -> str:
    metric = ABBREVIATED.get(column)
    return f"{metric.full_name} ({metric.short_name})" if metric else words(column)


def define(metrics: Iterable[str], models: Iterable[str]) -> dict[str, str]:
    """Return the full names of those metrics and models that have a shorter one."""
    return {m.short_name: m.full_name for m in map(ABBREVIATED.get, metrics) if m} | {
        model: MODELS[model] for model in models if MODELS.get(model, words(model)) != words(model)
    }
