"""The table of an experiment's factors. `preprocessing/factors/` has their functions."""

from math import inf
from typing import NamedTuple

Level = float | str
CONTROL = "control"  # the `level` of a control in `scores.csv`


class Factor(NamedTuple):
    """One thing that an experiment can change."""

    title: str
    change: str  # a level in words, where {} stands for the level
    axis_label: str = ""  # only a factor whose levels are ordered has one
    neutral: float = 0  # the level of the house that the others are compared with
    more_is_easier: bool = False
    # A factor that subtracts is compared with a house that went through it at this level.
    control: Level | None = None
    changes_training_only: bool = False
    adds_simulated_load: bool = False


FACTORS = {
    "training_days": Factor(
        "Training days", "training on only {} days", "Days", inf, True, changes_training_only=True
    ),
    "training_houses": Factor(
        "Training houses",
        "training on only {} houses",
        "Houses",
        inf,
        True,
        changes_training_only=True,
    ),
    "adapt_days": Factor(
        "Labelled days from the test house",
        "fine-tuning on {} days of the test house",
        "Days",
        more_is_easier=True,
        changes_training_only=True,
    ),
    # Its neutral level is the period of the case.
    "period_s": Factor("Sampling period", "a sampling period of {} s", "Seconds"),
    "resolution_wh": Factor("Meter resolution", "a meter resolution of {} Wh", "Step (Wh)"),
    "lost_pct": Factor("Lost readings", "losing {}% of the readings", "Lost (%)"),
    "background_pct": Factor(
        "Unmetered load", "scaling the unmetered load to {}%", "Size (%)", 100, control=100
    ),
    "solar_kwp": Factor(
        "Solar (simulated)",
        "adding {} kWp of simulated solar",
        "Peak power (kWp)",
        adds_simulated_load=True,
    ),
    "ev_kw": Factor(
        "Car charging (simulated)",
        "adding a simulated {} kW car charger",
        "Charger (kW)",
        adds_simulated_load=True,
    ),
    "add": Factor("Added appliance", "adding another house's {}"),
    "remove": Factor("Removed appliance", "removing the {}", control=""),
    "swap_background": Factor(
        "Swapped background", "swapping in another house's unmetered load", control=0
    ),
}


class Variant(NamedTuple):
    """One version of a house in an experiment. The default is the unchanged house."""

    factor: str = ""
    level: Level = ""
    is_control: bool = False
    partner: int = 0  # in a swap, which of the house's partners it has, counted from 1

    @property
    def level_text(self) -> str:
        """The level as the result tables have it."""
        if self.is_control:
            return CONTROL
        return self.level if isinstance(self.level, str) else f"{self.level:.10g}"


UNCHANGED = Variant()
