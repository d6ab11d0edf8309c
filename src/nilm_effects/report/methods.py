"""Writes a methods paragraph for a paper, from a study's config and from what was fitted."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd
import yaml

from nilm_effects.analysis.inference.confidence_intervals import ALPHA
from nilm_effects.analysis.inference.overall import POOLED_FRACTION
from nilm_effects.analysis.requirements.axes import HOUSES, RATE
from nilm_effects.analysis.scores import CASE
from nilm_effects.config.datasets import Cleaning, Dataset
from nilm_effects.config.requirements import Requirements
from nilm_effects.config.studies import DateRange
from nilm_effects.datasets import is_simulated
from nilm_effects.models.training.recipes import training_for
from nilm_effects.names import counted
from nilm_effects.registry.formats import FORMATS
from nilm_effects.registry.models import block_model_of, network_of
from nilm_effects.report.formatting import joined, rate, sampling, term_name, words
from nilm_effects.report.glossary import metric_in_full, model_in_full
from nilm_effects.report.parts import Listing, Methods, Part, Section
from nilm_effects.report.results import HouseholdsResults, RequirementsResults, TrainingResults

HOUSEHOLD_PAPER = "Góis and Pereira (Sensors 22(18):6914, 2022)"
REQUIREMENTS_PAPER = "Shin, Rho, Lee and Rhee (Energies 12(9):1696, 2019)"


def section(paragraph: str, provenance: dict[str, Any] | None) -> Section:
    parts: list[Part] = [Methods(paragraph)]
    if provenance:
        shown = {key: value for key, value in provenance.items() if key != "fits"}
        listing = Listing(yaml.safe_dump(shown, sort_keys=False, allow_unicode=True))
        parts.append(Section("Versions, data checksums and the full config", [listing]))
    return Section("Methods, for a paper", parts)


def of_households(results: HouseholdsResults) -> str:
    houses = counted(results.scores.dropna(subset="mae").house.nunique(), "house")
    if run := results.run:
        sentences = [of_training(run, results.simulated)]
    elif results.is_published:
        sentences = [f"We took the scores of {houses} from Tables 2 to 4 of {HOUSEHOLD_PAPER}."]
    else:
        which = ", which are simulated" if results.simulated else ""
        sentences = [f"We analysed the scores of {houses}{which}."]
    return " ".join([*sentences, *_analysis(results), name_tool(results.provenance)])


def of_training(run: TrainingResults, simulated: bool) -> str:
    """Return the sentences on the data, its cleaning and the training of the models."""
    houses = counted(run.scores.house.nunique(), "house")
    data = _data(run.dataset, run.study, houses, simulated)
    return " ".join([data, _cleaning(run.dataset.cleaning), _training(run)])


def of_requirements(results: RequirementsResults) -> str:
    study, scores, blocks = results.study, results.tables["scores"], results.tables["blocks"]
    thresholds_w = [
        (appliance, found["threshold_w"])
        for metadata in results.houses
        for appliance, found in metadata["appliances"].items()
    ]
    houses = counted(blocks.house[blocks.blocks > 0].nunique(), "house")
    method = "averaging" if study.downsampling == "average" else "picking single samples"
    sentences = [
        _data(results.dataset, study, houses, results.simulated),
        _cleaning(results.dataset.cleaning),
        f"Following {REQUIREMENTS_PAPER}, we cut each house's recording into blocks of "
        f"{study.block_s:g} s. A block was on if the appliance spent at least {study.on_s:g} s "
        f"above its threshold ({_thresholds(thresholds_w)}). Slower rates were made by {method}.",
    ]
    if study.context_samples:
        sentences.append(f"A model saw at least {study.context_samples} samples around each block.")

    by_rates = defaultdict(list)
    for model, rows in scores[scores.sweep == RATE.name].groupby("model", sort=False):
        by_rates[joined(map(rate, sorted(rows.period_s.unique())))].append(model_in_full(model))
    sentences += [
        f"We trained {joined(models)} at these rates: {rates}."
        for rates, models in by_rates.items()
    ]
    if networks := [
        m for m in scores.model.unique() if block_model_of(m).sees not in ("features", "series")
    ]:
        length = f" for {study.training.epochs:g} epochs" if study.training.epochs else ""
        sentences.append(
            f"For {joined(networks)}, we used nilm-effects' {study.training.recipe} training "
            f"recipe{length}."
        )
    if study.disaggregators:
        sentences.append(_disaggregators(study))
    sentences.append(
        f"Every model was tested in houses that it had not seen, with up to {study.folds} folds "
        f"and {counted(len(study.seeds), 'seed')}."
    )
    by_repeats = scores[scores.sweep == HOUSES.name].groupby(scores.model.map(study.repeats_of))
    for repeats, swept in by_repeats:
        sentences.append(
            f"With {sampling(study.houses_period_s)}, we also trained "
            f"{joined(map(words, swept.model.unique()))} on random subsets of "
            f"{joined(map(str, sorted(swept.houses.unique())))} houses, with "
            f"{counted(repeats, 'draw')} of each size, as far as an appliance had enough "
            "houses."
        )
    sentences += [
        define_adequate(results),
        "We called a rate or a number of houses adequate in most homes if the one-sided "
        "Clopper-Pearson bound on the fraction of such houses was above one half, and if one-sided "
        "t bounds with a doubled variance showed that its mean score was useful and within the "
        "tolerance of every other setting. The 5% risk was divided among the settings of a sweep.",
        name_tool(results.provenance),
    ]
    return " ".join(sentences)


def _disaggregators(study: Requirements) -> str:
    training = study.training
    changed = training.model_dump(include={"epochs", "fcn_epochs"}, exclude_none=True)
    length = "".join(f", with {key} set to {value:g}" for key, value in changed.items())
    if training.steps_pct != 100:
        length += f", for {training.steps_pct:g}% of the usual number of steps"
    return (
        f"We trained {joined(study.disaggregators)} on the series of active power{length}, and "
        "averaged the predictions over each test block."
    )


def define_adequate(results: RequirementsResults) -> str:
    rules, metrics, conditions = results.study.analysis, set(results.tables["curves"].metric), []
    reference = "the fastest rate or the most training houses tested"
    if "auroc" in metrics:
        conditions.append(
            f"For on/off detection, a setting is adequate in a test house if the "
            f"{metric_in_full('auroc')} is at least {rules.least_auroc:g}, and is at most "
            f"{rules.auroc_tolerance:g} below that with {reference}."
        )
    if "mae_wh" in metrics:
        conditions.append(
            f"For energy, a setting is adequate in a test house if the {metric_in_full('mae')} is "
            f"at least {100 * rules.least_skill:g}% lower than that of the best constant baseline, "
            f"and this gain is at most {100 * rules.mae_tolerance:g} percentage points below that "
            f"with {reference}."
        )
    return " ".join(conditions)


def _data(dataset: Dataset, span: DateRange, houses: str, simulated: bool) -> str:
    source = dataset.citation or FORMATS[dataset.format].citation
    origin = "simulated by nilm-effects" if simulated else f"of {source}"
    dates = " ".join(
        f"{word} {t:%Y-%m-%d}" for word, t in (("from", span.start), ("until", span.end)) if t
    )
    return f"We used {houses} {origin}{f', {dates}' if dates else ''}."


def _cleaning(rules: Cleaning) -> str:
    causes = [f"if they exceeded {rules.max_power_w:,.0f} W"]
    if rules.zero_aggregate_is_unknown:
        causes.append("during outages in which the aggregate was exactly 0")
    causes.append(f"while a meter was frozen at one value for over {rules.frozen_s / 60:g} min")
    return (
        f"Readings were treated as unknown {joined(causes)}. Gaps of up to {rules.max_fill_s:g} s "
        "were filled with the previous value."
    )


def _training(run: TrainingResults) -> str:
    study, scores = run.study, run.scores
    cases = (
        f"the {words(appliance)} at {joined(f'{s:g}' for s in rows.period_s.unique())} s"
        for appliance, rows in scores.groupby("appliance", sort=False)
    )
    by_training = defaultdict(list)
    for model in study.models:
        plugin = run.plugins.get(model)
        name = f"the plugged-in model {model} ({plugin.path})" if plugin else model_in_full(model)
        by_training[_describe_training(model, run)].append(name)
    thresholds_w = zip(scores.appliance, scores.threshold_w, strict=True)
    return " ".join(
        [
            f"From the mean power in regular time bins, we disaggregated {'; '.join(cases)}.",
            *(f"We trained {joined(models)} {how}." for how, models in by_training.items()),
            f"We used {counted(len(study.seeds), 'seed')}. {_describe_split(run)}",
            f"An appliance was on above its threshold ({_thresholds(thresholds_w)}). Uses were "
            "counted, and F1 was scored, after bridging short pauses and dropping short "
            "activations, as NILMTK does.",
        ]
    )


def _describe_split(run: TrainingResults) -> str:
    """Return one or two sentences on which rows were trained on, and which were tested."""
    study = run.study
    if study.split == "time":
        return (
            f"Each model was trained on the first {study.train_share:.0%} of a house's time span "
            "and tested on the rest, so the test house was seen in training."
        )
    trained_on = "the other houses"
    if other := run.training_dataset:
        source = other.citation or FORMATS[other.format].citation
        trained_on = "simulated houses" if is_simulated(other) else f"houses of {source}"
    elif study.folds:
        trained_on = f"the other folds of a {study.folds}-fold split of the houses"
    elif any(map(study.test_houses_of, study.cases)):
        trained_on = "houses outside a fixed set of test houses"
    if not study.adapt_days:
        return (
            "Each house was tested over its whole time span, with models that were trained only on "
            f"{trained_on}."
        )
    return (
        f"Each house was tested with models that were trained on {trained_on}, and then fine-tuned "
        f"on the sub-meter readings of the test house's first {study.adapt_days:g} days. Those "
        "days were not scored."
    )


def _describe_training(model: str, run: TrainingResults) -> str:
    if model in run.plugins and run.plugins[model].nilmtk:
        return "with the model's own training code and settings"
    if network_of(model).is_baseline:
        return "on single rows, without a network"
    training = training_for(model, run.study.training)
    length = f" for {training.epochs:g} epochs" if training.epochs else ""
    if training.steps_pct != 100:
        length += f", for {training.steps_pct:g}% of the usual number of steps"
    recipe = (
        f"with its own recipe{length}"
        if network_of(model).takes_sequences
        else f"with nilm-effects' {training.recipe} recipe{length}, on windows of "
        f"{training.window} samples"
    )
    return f"{recipe}, keeping about {run.study.validation_share:.0%} of the data for validation"


def _analysis(results: HouseholdsResults) -> list[str]:
    tests, findings = results.primary_tests, results.tables["findings"]
    if not tests.p.count():
        return ["No characteristic of the houses could be tested."]
    selection = results.tables["selection"]
    chosen = selection[selection.selected].groupby("model", sort=False)[CASE]
    beside = selection.model[selection.analysed & ~selection.selected].unique()
    sentences = []
    if selection.model.nunique() > 1:
        models = joined(f"{model} in {counted(len(cases), 'case')}" for model, cases in chosen)
        also = f", and analysed {joined(beside)} together with it" if len(beside) else ""
        sentences.append(
            "In each case (an appliance at a period), we selected a model by the rule of "
            f"{HOUSEHOLD_PAPER}{also}. The rule chose {models}."
        )
    has_tiers = tests.pooled.any()
    averaged_over = "all cases, and again over each appliance's cases" if has_tiers else "periods"
    sentences += [
        f"The response was the natural logarithm of the {metric_in_full(results.method.response)}, "
        "after averaging over any seeds. We averaged it within each house over the analysed models "
        f"and {averaged_over}, correcting for any missing scores by a two-way fit.",
        "With the house as the unit, we regressed it on each characteristic by itself. The terms "
        f"were {_terms(tests)}.",
        "Intervals use HC2 standard errors, blended with the pooled variance, and Satterthwaite's "
        "degrees of freedom.",
    ]
    if has_tiers:
        sentences.append(
            f"We applied Holm's correction to the {counted(tests.p[tests.pooled].count(), 'test')} "
            f"over all cases at the {ALPHA * POOLED_FRACTION:.2%} level, and to the "
            f"{counted(tests.p[~tests.pooled].count(), 'test')} by appliance at the "
            f"{ALPHA * (1 - POOLED_FRACTION):.2%} level."
        )
    elif tests.p.count() > 1:
        sentences.append(f"We applied Holm's correction to the {tests.p.count()} tests.")
    if tests.effect_all_terms_pct.count() and tests.dropna(subset="effect_pct").term.nunique() > 1:
        sentences.append("To check for confounding, we also fitted the terms together.")
    if len(usage := tests.usage_terms[tests.effect_use_fixed_pct.notna()].dropna()):
        uses = usage.str.contains("activations")
        added = "the logarithm of the appliance's mean power"
        if uses.any():
            added += (
                f"{' and' if uses.all() else ' and, where possible,'} that of its number of uses"
            )
            added += " plus one"
        sentences.append(f"To adjust for usage, we added {added} to each regression.")
    if results.is_published:
        sentences.append("This test was chosen with these scores in view, so it is exploratory.")
    if findings.p.count():
        sentences.append(
            "As secondary analyses, we fitted all terms in each case, and repeated the backward "
            f"elimination of {HOUSEHOLD_PAPER} at the {results.method.stepwise_alpha:g} level."
        )
    return sentences


def _terms(tests: pd.DataFrame) -> str:
    """Name every fitted term, including a level that has no interval."""
    return joined(
        term_name(row.term, row.reference).replace(" squared", " squared (about its mean)")
        for row in tests.dropna(subset="effect_pct").drop_duplicates("term").itertuples()
    )


def _thresholds(thresholds_w: Iterable[tuple[str, float]]) -> str:
    """Give a range for an appliance whose threshold depends on the period or the house."""
    by_appliance = defaultdict(list)
    for appliance, threshold_w in thresholds_w:
        by_appliance[appliance].append(threshold_w)
    return ", ".join(
        f"{words(appliance)} {' to '.join(dict.fromkeys(f'{w:g}' for w in (min(own), max(own))))} W"
        for appliance, own in by_appliance.items()
    )


def name_tool(provenance: dict[str, Any] | None) -> str:
    version = provenance and provenance["versions"]["nilm-effects"]
    return f"All steps were run with nilm-effects{f' {version}' if version else ''}."
