"""The module that each rule runs. Every one of them has a function `run`."""

_BY_PACKAGE = {
    "studies.recordings": "load inspect resample",
    "studies.households": "check train collect_predictions score published load_characteristics "
    "select regress explain_errors",
    "studies.experiment": "score_levels contrast",
    "studies.requirements": "blocks check_blocks sweep summarise",
    "studies": "report",
    "pipeline": "provenance",
}
STAGES = {
    stage: f"nilm_effects.{package}.{stage}"
    for package, stages in _BY_PACKAGE.items()
    for stage in stages.split()
}
TRAINING_STAGES = ("train", "sweep")
