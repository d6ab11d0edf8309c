"""Turns each task of the unchanged houses into the tasks of an experiment's levels."""

from collections.abc import Iterator
from functools import cache

from nilm_effects.config import Config
from nilm_effects.config.experiment import Experiment
from nilm_effects.datasets import is_simulated
from nilm_effects.errors import UserError
from nilm_effects.registry.factors import Factor, Variant
from nilm_effects.registry.formats import FORMATS
from nilm_effects.studies.experiment.donors import find_donors, find_partners, shuffled
from nilm_effects.studies.households.planning import open_dataset
from nilm_effects.studies.households.tasks import Evaluation, Recording, SeriesKey, Task
from nilm_effects.studies.jobs import Plan


def describe_factors(config: Config, name: str) -> dict[str, Factor]:
    """Return an experiment's factors. An appliance from a simulated donor is labelled so."""
    study = config.experiment(name)
    factors = study.factors(config.factors)
    if "add" in factors and is_simulated(config.datasets[study.donor_dataset or study.dataset]):
        change = "adding a simulated house's {}"
        factors["add"] = factors["add"]._replace(change=change, adds_simulated_load=True)
    return factors


class VariantPlanner:
    """Plans the levels of one experiment, and adds any donor houses to the plan."""

    def __init__(self, plan: Plan, name: str) -> None:
        self.plan, self.config = plan, plan.config
        self.study: Experiment = plan.config.experiment(name)
        self.scored = tuple(dict.fromkeys(target.house for target in plan.targets[name]))
        self._houses = cache(lambda dataset: open_dataset(plan, dataset))
        self._find_donors, self._find_partners = cache(self._donors_of), cache(find_partners)

    def list_variants(self) -> Iterator[Variant]:
        """Yield every level of every factor, and the controls."""
        for name, factor in self.study.factors(self.config.factors).items():
            if factor.control is not None:
                yield Variant(name, factor.control, is_control=True)
            for level in self.study.vary[name]:
                partners = range(1, int(level) + 1) if name == "swap_background" else [0]
                yield from (Variant(name, level, partner=partner) for partner in partners)

    def expand(self, unchanged: Task) -> list[Task]:
        """Return the tasks of every variant. Those that need no new model share the first task."""
        evaluations, retrained = list(unchanged.evaluations), []
        for variant in self.list_variants():
            task = self._change(unchanged, variant)
            if self.study.retrain and variant.factor != "adapt_days":
                retrained.append(task)
            else:
                evaluations += task.evaluations
        return [unchanged._replace(evaluations=tuple(evaluations)), *retrained]

    def _change(self, task: Task, variant: Variant) -> Task:
        """Return a task with the change in its test houses, and in its training if it retrains."""
        training = self._change_all(task, variant, is_tested=False) if self.study.retrain else ()
        tested = self._change_all(task, variant, is_tested=True)
        days = float(variant.level) if variant.factor == "adapt_days" else self.study.adapt_days
        task = task._replace(
            training=training, evaluations=tuple(Evaluation(house, days) for house in tested)
        )
        if variant.factor == "training_days":
            return task._replace(training_days=float(variant.level))
        if variant.factor == "training_houses":  # each fold has its own order, for every level
            by_name = {recording.series.house: recording for recording in training}
            in_order = tuple(by_name[house] for house in shuffled(by_name, task.fold))
            return task._replace(training=in_order, training_houses=int(variant.level))
        return task

    def _change_all(self, task: Task, variant: Variant, is_tested: bool) -> tuple[Recording, ...]:
        """Return the task's test houses, or its training houses, in this variant."""
        trained = tuple(recording.series for recording in task.training)
        tested = tuple(evaluation.recording.series for evaluation in task.evaluations)
        own, other = (tested, trained) if is_tested else (trained, tested)
        if self.study.split == "time":
            other = ()
        plugin, recordings = self.config.factors.get(variant.factor), []
        function = plugin.function if plugin else None
        for key in own:
            donor = None
            if variant.factor == "add":
                donor = self._choose_donor(key, str(variant.level), other, is_tested)
            elif variant.factor == "swap_background":
                donor = self._choose_partner(key, variant.partner, own, is_tested)
            elif variant.factor == "period_s" and self.study.retrain:
                key = key._replace(period_s=float(variant.level))
            location = self._locate(key.dataset, variant)
            recordings.append(Recording(key, variant, donor, location, function))
        return tuple(recordings)

    def _choose_donor(
        self, key: SeriesKey, appliance: str, other_side: tuple[SeriesKey, ...], is_tested: bool
    ) -> SeriesKey:
        """Choose the house whose appliance is added. It is never a test house of a training house.

        A test house's donor is a training house only if there is no other.
        """
        dataset = self.study.donor_dataset or self.study.dataset
        avoided = frozenset(other.house for other in other_side if other.dataset == dataset)
        for excluded in (avoided, frozenset[str]()) if is_tested else (avoided,):
            if donor := self._find_donors(key.dataset, dataset, appliance, excluded).get(key.house):
                self._houses(dataset).choose(appliance, [donor])  # so that it is loaded
                return SeriesKey(dataset, donor, key.period_s)
        raise UserError(
            f"`vary.add` has no donor for house {key.house}: no other house of '{dataset}' meters "
            f"'{appliance}', apart from any that its model is tested on. Name a data set that has "
            "this appliance in `donor_dataset`."
        )

    def _donors_of(
        self, dataset: str, donor_dataset: str, appliance: str, excluded: frozenset[str]
    ) -> dict[str, str]:
        """Every house of the data set takes part, so that the study's `houses` change no donor."""
        try:
            donors = self._houses(donor_dataset).metering(appliance) - excluded
        except UserError as error:
            raise UserError(f"`vary.add`: {error} Or name another `donor_dataset`.") from None
        houses = [house.name for house in self._houses(dataset).present]
        return find_donors(houses, donors, dataset == donor_dataset)

    def _choose_partner(
        self, key: SeriesKey, partner: int, same_side: tuple[SeriesKey, ...], is_tested: bool
    ) -> SeriesKey:
        """Unseen test houses swap only with each other, so that no background is a seen one."""
        is_seen = self.study.split == "time"
        ring = self.scored if is_seen else tuple(other.house for other in same_side)
        if is_tested and partner >= len(ring):
            wanted = int(self.study.vary["swap_background"][0])
            where = "the study has" if is_seen else "one model is tested on only"
            raise UserError(
                f"`swap_background: {wanted}` needs {wanted + 1} test houses, and {where} "
                f"{len(ring)}. Use fewer partners, more houses or fewer `folds`."
            )
        return key._replace(house=self._find_partners(ring, partner)[key.house])

    def _locate(self, name: str, variant: Variant) -> tuple[float, float] | None:
        """Return a data set's location, if this factor can use it."""
        if variant.factor not in ("solar_kwp", "ev_kw", *self.config.factors):
            return None
        dataset = self.config.datasets[name]
        if dataset.location:
            return dataset.location.latitude, dataset.location.longitude
        location = FORMATS["simulated" if is_simulated(dataset) else dataset.format].location
        if variant.factor == "solar_kwp" and not location:
            raise UserError(
                f"`vary.solar_kwp` needs to know where the houses are. Add a location to the data "
                f"set '{name}', as in `location: {{latitude: 52.8, longitude: -1.2}}`."
            )
        return location
