"""Stage: refuses a study that has nothing to learn from, before any study starts training."""

from pathlib import Path

from nilm_effects.config import Split
from nilm_effects.errors import UserError
from nilm_effects.signals.series import read_about, span_of
from nilm_effects.signals.split import LeftOut, read_parts


def run(
    study: str, targets: list[tuple[str, str, float, float]], plan: Split, series: list[Path]
) -> None:
    """`targets` holds the house, appliance, period and threshold of all that is to be scored."""
    abouts = {path: read_about(path) for path in series}
    paths = {(about["house"], about["period_s"]): path for path, about in abouts.items()}
    reasons = []
    for house, appliance, period_s, threshold_w in targets:
        case = appliance, period_s
        others = [paths[t[0], period_s] for t in targets if t[1:3] == case and t[0] != house]
        try:
            read_parts(paths[house, period_s], others, appliance, plan, threshold_w)
        except LeftOut as reason:
            reasons.append(f"{appliance} in house {house}: {reason}")
        else:
            return
    raise UserError(
        f"{abouts[series[0]]['origin']}: the study '{study}' has nothing to train on "
        f"({'; '.join(list(dict.fromkeys(reasons))[:5])}). {span_of(abouts.values())}"
        "Check `start`, `end` and `thresholds_w` against them."
    )
