"""Assembles a requirements study's part of the report."""

import pandas as pd

from nilm_effects.analysis.requirements.axes import AXES, HOUSES, RATE, Axis
from nilm_effects.analysis.requirements.curves import CONSTANT, ZERO, curves_of
from nilm_effects.names import counted
from nilm_effects.preprocessing.blocks.storage import has_reactive
from nilm_effects.registry.models import block_model_of
from nilm_effects.report import glossary, methods, quality
from nilm_effects.report.formatting import (
    count,
    fraction,
    joined,
    label,
    number,
    rate,
    sampling,
    words,
)
from nilm_effects.report.parts import (
    Bullets,
    Column,
    Part,
    Picture,
    ReportTable,
    Section,
    StudyView,
    interval_column,
    number_column,
    text_column,
)
from nilm_effects.report.requirements import sweep_figures
from nilm_effects.report.requirements.answers import MOST_APPLIANCES, answer, answer_in_full
from nilm_effects.report.results import RequirementsResults

QUESTION = "How fast must a meter sample, and how many homes are needed for training?"
TITLES = {"auroc": "AUROC", "mae_wh": "MAE (Wh)"}
VERDICTS = {"enough": "adequate", "more_than": "more are needed", "none_works": "none is useful"}


def view(results: RequirementsResults) -> StudyView:
    blocks, curves = results.tables["blocks"], results.tables["curves"]
    used = blocks[blocks.blocks > 0]
    in_full: list[Part] = [
        *(Bullets(*group) for group in answer_in_full(results).items()),
        _how_it_works(results),
        _answers(results.tables["requirements"]),
    ]
    by_point: list[Part] = []
    for (sweep, metric), rows in curves.groupby(["sweep", "metric"], sort=False):
        axis = AXES[sweep]
        by_point += [_curves(results, rows, axis, metric), _points(rows, axis, metric)]
    usage = "How long each appliance is on in each house, from the fraction of blocks that are on."
    data = [
        _signatures(results),
        Picture("use", sweep_figures.use(used, results.simulated), usage),
        _blocks(results),
        *quality.parts(results.inspections, list(blocks.appliance)),
    ]
    appliances = joined(map(words, blocks.appliance.unique()))
    return StudyView(
        name=results.name,
        question=QUESTION,
        source=f"{counted(used.house.nunique(), 'house')}; {appliances}.",
        simulated=results.simulated,
        answer=answer(results),
        figure=_houses_picture(results),
        definitions=_definitions(results),
        sections=[
            Section("The answer in full", in_full),
            Section("Every model at every setting", by_point),
            Section("Each house at the fastest rate", _by_house(results.tables["scores"])),
            Section("The data", data),
            methods.section(methods.of_requirements(results), results.provenance),
        ],
    )


def _definitions(results: RequirementsResults) -> dict[str, str]:
    metrics = [metric.removesuffix("_wh") for metric in results.tables["curves"].metric.unique()]
    found = glossary.define(metrics, results.tables["scores"].model.unique())
    if "auroc" in metrics:
        found["AUROC"] += ", where 0.5 is guessing and 1 is perfect on/off detection"
    if "mae" in metrics:
        found["best constant baseline"] = (
            "the better of always predicting zero and always predicting the training houses' median"
        )
    found["adequate"] = methods.define_adequate(results).removesuffix(".")
    found["at least … of similar homes"] = "an exact binomial bound, with 95% confidence"
    return found


def _how_it_works(results: RequirementsResults) -> str:
    study = results.study
    reactive = ""
    if any(map(has_reactive, results.houses)):
        reactive = " It also sees the reactive power, if every house with that appliance has it."
    context = "A model sees only the block, so a slower meter also gives it fewer samples."
    if study.context_samples:
        context = (
            f"A model always sees at least {study.context_samples} samples around the block. A "
            "slower meter therefore shows it a longer time, and can do better than a faster one."
        )
    if study.disaggregators:
        context += (
            f" For {joined(study.disaggregators)}, the power is predicted from the active power "
            "alone, sample by sample, and is then averaged over the same test blocks."
        )
    elif not study.context_samples:
        context += " The disaggregators, such as fcn, cannot work in this way and were not tried."
    return (
        f"The study follows {methods.REQUIREMENTS_PAPER}. Each recording is cut into blocks of "
        f"{study.block_s:g} s, and a model sees the aggregate power.{reactive} {context} Rates are "
        "compared with all the training houses of each fold. Where several models were tried, "
        "the answer rests on the one with the highest mean AUROC at its own best rate."
    )


def _rate_column(title: str, periods_s: pd.Series) -> Column:
    return number_column(title, periods_s, rate, "seconds between samples")


def _answers(answers: pd.DataFrame) -> ReportTable:
    def verdicts(title: str, kinds: pd.Series) -> Column:
        return text_column(title, kinds, lambda kind: VERDICTS.get(kind, words(kind)))

    columns = [
        text_column("Appliance", answers.appliance, label),
        text_column("Model", answers.model, words),
        text_column("Judged by", answers.metric, TITLES.__getitem__),
        text_column("Used for the answer", answers.recommended.map({True: "yes", False: "no"})),
        verdicts("Verdict on the rate", answers.rate_answer),
        _rate_column("Slowest rate shown adequate", answers.period_s),
        _rate_column("Slowest rate not ruled out", 1 / answers.rate_low_hz),
    ]
    if answers.houses_answer.count():
        columns += [
            verdicts("Verdict on the houses", answers.houses_answer),
            number_column("Fewest houses shown adequate", answers.houses, count),
            number_column("Fewest houses not ruled out", answers.houses_low, count),
        ]
    caption = (
        "What each model needs in unseen houses. The true requirement probably lies between the "
        "setting that is shown to be adequate in most homes and the one that is not ruled out."
    )
    return ReportTable("requirements", caption, columns)


def _houses_picture(results: RequirementsResults) -> Picture | None:
    """Draw each test house's scores under the model that the answer rests on."""
    answers, counts = results.tables["requirements"], results.tables["curves"]
    chosen = answers[answers.recommended & (answers.test_houses > 0)]
    chosen = chosen[:MOST_APPLIANCES].set_index(["appliance", "model", "metric"])
    panels = []
    for curve in curves_of(results.tables["scores"]):
        appliance, model, sweep, metric = curve.keys.values()
        if (appliance, model, metric) in chosen.index and len(curve.scores):
            own = counts[(counts[list(curve.keys)] == list(curve.keys.values())).all(axis=1)]
            verdict = chosen.loc[appliance, model, metric]
            column = curve.axis.column
            is_answer = (own[column] == verdict[column]) & (verdict[f"{sweep}_answer"] == "enough")
            panels.append((own.assign(is_answer=is_answer), curve.scores, TITLES[metric]))
    if not panels:
        return None
    caption = (
        "The score in each test house, none of which was seen in training (thin lines), and their "
        "mean (thick line). The numbers count the test houses in which a setting is adequate. A "
        "ring marks the answer, where there is one."
    )
    return Picture("answer", sweep_figures.by_house(panels, results.simulated), caption)


def _curves(
    results: RequirementsResults, rows: pd.DataFrame, axis: Axis, metric: str
) -> Picture | None:
    rows = rows[rows.groupby(["appliance", "model"]).estimate.transform("count") > 1]
    if rows.empty:
        return None
    caption = f"The mean {TITLES[metric]} in unseen houses by {axis.title}, with 95% intervals."
    if axis is HOUSES:
        caption += f" All of these use {sampling(results.study.houses_period_s)}."
    drawing = sweep_figures.curves(rows, results.study.models, TITLES[metric], results.simulated)
    return Picture(f"{metric} by {axis.name}", drawing, caption)


def _points(rows: pd.DataFrame, axis: Axis, metric: str) -> ReportTable:
    rows = rows[~rows.model.isin([ZERO, CONSTANT]) | ~rows.duplicated(["appliance", "model"])]
    is_model, title = ~rows.model.isin([ZERO, CONSTANT]), f"Mean {TITLES[metric]}"
    columns = [
        text_column("Appliance", rows.appliance, label),
        text_column("Model", rows.model, sweep_figures.line_name),
        _rate_column("Rate", rows.period_s.where(is_model))
        if axis.is_period
        else number_column(axis.label, rows[axis.column].where(is_model), count),
        number_column(title, rows.estimate, _three_digits),
        interval_column(title, rows.low, rows.high, _three_digits),
        number_column("Adequate in test houses", rows.adequate_houses, count),
        number_column("Out of", rows.counted_houses, count),
        number_column("So in at least", rows.adequate_low, _rounded_down, "fraction of homes"),
    ]
    caption = (
        f"The {TITLES[metric]} in unseen houses by {axis.title}. The interval on the mean can "
        "miss rare homes that fail badly. The bound in the last column allows for them."
    )
    return ReportTable(f"{metric} by {axis.name} table", caption, columns)


def _three_digits(value: float) -> str:
    return number(value, 3)


def _rounded_down(bound: float) -> str:
    return fraction(bound // 0.01 / 100)


def _by_house(scores: pd.DataFrame) -> list[ReportTable]:
    scores = scores[(scores.sweep == RATE.name) & (scores.period_s == scores.period_s.min())]
    tables = []
    for appliance, rows in scores.groupby("appliance", sort=False):
        columns = {}
        for model, of_model in rows.groupby("model", sort=False):
            by_house = of_model.groupby("house", sort=False)
            for metric in (metrics := block_model_of(model).metrics):
                columns[f"{TITLES[metric]}, {words(model)}"] = by_house[metric].mean()
            if "mae_wh" in metrics:
                columns["MAE (Wh), zero baseline"] = by_house.mean_wh.mean()
                columns["MAE (Wh), constant baseline"] = by_house.constant_mae_wh.mean()
        table = pd.DataFrame(columns)
        caption = (
            f"{label(appliance)} with {sampling(rows.period_s.iloc[0])}, in unseen houses. A house "
            "in which the appliance is always on or always off has no AUROC."
        )
        figures = (number_column(title, values, _three_digits) for title, values in table.items())
        house = text_column("House", table.index)
        tables.append(ReportTable(f"{appliance} by house", caption, [house, *figures]))
    return tables


def _signatures(results: RequirementsResults) -> Picture:
    examples = {}
    for appliance in results.tables["blocks"].appliance.unique():
        for metadata in results.houses:
            if (own := metadata["appliances"].get(appliance)) and own["example"]:
                examples[f"{label(appliance)}, house {metadata['house']}"] = own["example"]
                break
    caption = (
        "Each appliance (thin line) and the aggregate above its lowest value (thick grey line), "
        "averaged to slower rates. Each example is the block with the median energy among those in "
        "which the appliance is on."
    )
    drawing = sweep_figures.signatures(examples, results.study.periods_s, results.simulated)
    return Picture("signatures", drawing, caption)


def _blocks(results: RequirementsResults) -> ReportTable:
    blocks = results.tables["blocks"]
    by_house = {metadata["house"]: metadata for metadata in results.houses}
    metered = (by_house[row.house]["appliances"].get(row.appliance) for row in blocks.itertuples())
    recorded = [own["recorded_blocks"] if own else 0 for own in metered]
    columns = [
        text_column("House", blocks.house),
        text_column("Appliance", blocks.appliance, label),
        text_column("Recorded", (quality.recorded(by_house[house]) for house in blocks.house)),
        number_column("Blocks with a reading", recorded, count),
        number_column("Blocks kept", blocks.blocks, count),
        number_column("Blocks that are on", blocks.on_blocks, count),
    ]
    caption = (
        "A block is kept if it is within the study's dates, and if the meter and the plug both "
        f"measured {results.study.measured_share:.0%} of it."
    )
    return ReportTable("blocks", caption, columns)
