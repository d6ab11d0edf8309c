"""Writes an experiment's methods paragraph."""

from nilm_effects.analysis.experiment.contrasts import FEWEST_FOLDS, FEWEST_HOUSES
from nilm_effects.names import counted
from nilm_effects.registry.factors import Variant
from nilm_effects.report import methods
from nilm_effects.report.formatting import joined, words
from nilm_effects.report.glossary import metric_in_full
from nilm_effects.report.results import ExperimentResults

HOW = {
    "training_days": "The training days were the last ones before the test rows, or the last ones "
    "of each training house, and included the validation rows.",
    "training_houses": "The training houses were nested random subsets, drawn for each fold.",
    "adapt_days": "Every length of fine-tuning was scored on the rows after the longest.",
    "period_s": "Sampling periods were compared on their coarsest common grid.",
    "resolution_wh": "A coarse meter was modelled as an energy register that advances in steps.",
    "lost_pct": "Readings were lost in bursts with a median length of 30 min. Gaps of up to 2 h "
    "were interpolated, and longer ones were filled from the week before.",
    "solar_kwp": "Solar output was simulated with pvlib's clear-sky model, and a random roof and "
    "random clouds for each house.",
    "ev_kw": "Car charging was simulated as evening sessions with a median of 12 kWh.",
    "add": "An added appliance was a donor house's trace, moved by whole days.",
}


def write_methods(results: ExperimentResults) -> str:
    study, contrasts = results.study, results.tables["contrasts"]
    changes = [
        factor.change.format(
            joined((words(Variant(name, level).level_text) for level in study.vary[name]), "or")
        )
        for name, factor in results.factors.items()
    ]
    when = "retrained on each changed house" if study.retrain else "not retrained after a change"
    sentences = [
        methods.of_training(results.run, results.simulated),
        f"We then changed one thing at a time: {'; '.join(changes)}. The models were {when}, and "
        "all levels of a factor had the same test rows, ground truth and seeds.",
        *(HOW[name] for name in results.factors if name in HOW),
    ]
    if controlled := [f.title.lower() for f in results.factors.values() if f.control is not None]:
        sentences.append(
            f"For {joined(controlled)}, the levels were compared with a control that went through "
            "the same processing."
        )
    sentences.append(
        f"The effect in a house was the log ratio of the {metric_in_full(study.analysis.response)} "
        "with and without the change, after averaging over any seeds."
    )
    if tests := contrasts.p.count():
        clustered = results.run.scores.fold.nunique() >= FEWEST_FOLDS
        sentences.append(
            "With the house as the unit, we used a paired t test"
            f"{', or one clustered by fold where that was more conservative' if clustered else ''}"
            f", and applied Holm's correction to the {counted(tests, 'test')}."
        )
    if contrasts.houses.between(1, FEWEST_HOUSES - 1).any():
        sentences.append(
            "Where fewer than three houses had a level, each got its own interval, from a "
            "jackknife over blocks of test days."
        )
    if tests and len(results.tables["sufficiency"]):
        sentences += [
            define_adequate(results),
            "We bounded the fraction of such homes by the method of Clopper and Pearson, with the "
            "5% risk divided among a factor's levels.",
        ]
    return " ".join([*sentences, methods.name_tool(results.provenance)])


def define_adequate(results: ExperimentResults) -> str:
    rules = results.study.analysis
    return (
        "A level is adequate in a house if its MAE is useful and within the tolerance. A useful "
        f"MAE is at least {100 * rules.least_skill:g}% lower than that of the best constant "
        "baseline. It is within the tolerance if it exceeds the MAE at the factor's easiest level "
        f"by at most {100 * rules.mae_tolerance:g}% of that baseline's MAE."
    )
