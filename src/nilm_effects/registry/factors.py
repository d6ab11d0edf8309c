"""The table of an experiment's factors. `preprocessing/factors/` has their functions."""

from typing import NamedTuple

Level = float | str
ALL = 1e9  # more days or houses than any level has, and a number that JSON can hold
CONTROL = "control"  # the `level` of a control in `scores.csv`


class Factor(NamedTuple):
    """One thing that an experiment can change."""

    title: str
    change: str  # a level in words, where {} stands for the level
    axis_label: str = ""  # only a factor whose levels are ordered has one
    neutral: float | None = 0  # the level of the unchanged house; None is the period of the case
    more_is_easier: bool = False
    # A factor that subtracts is compared with a house that went through it at this level.
    control: Level | None = None
    changes_training_only: bool = False
    changes_test_rows: bool = False  # then its control is the unchanged house on the shared rows
    adds_simulated_load: bool = False

    @property
    def has_control(self) -> bool:
        return self.control is not None or self.changes_test_rows


FACTORS = {
    "training_days": Factor(
        "Training days", "training on only {} days", "Days", ALL, True, changes_training_only=True
    ),
    "training_houses": Factor(
        "Training houses",
        "training on only {} houses",
        "Houses",
        ALL,
        True,
        changes_training_only=True,
    ),
    "adapt_days": Factor(
        "Labelled days from the test house",
        "fine-tuning on {} days of the test house",
        "Days",
        more_is_easier=True,
        changes_training_only=True,
        changes_test_rows=True,
    ),
    "period_s": Factor(
        "Sampling period", "a sampling period of {} s", "Seconds", None, changes_test_rows=True
    ),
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
