def times_of(study):
    """Return every job's timing file. A job whose timing file is missing is run again."""
    steps = [rules.score, rules.load_characteristics, rules.select, rules.regress]
    if study in job_settings.swept:
        steps = [rules.check_blocks, rules.summarise]
    if study in job_settings.households:
        steps = [rules.explain_errors, *steps]
    if study in job_settings.experiments:
        steps = [rules.score_levels, rules.contrast]
    if study in job_settings.trained:
        steps = [rules.check, rules.collect_predictions, *steps]
    return [
        *job_settings.of_dataset(rules.load.output.timing, study),
        *job_settings.of_dataset(rules.inspect.output.timing, study),
        *job_settings.of_series(rules.resample.output.timing, study),
        *job_settings.paths(rules.train.output.timing, study),
        *job_settings.of_houses(rules.blocks.output.timing, study),
        *job_settings.of_sweeps(rules.sweep.output.timing, study),
        *(step.output.timing.format(study=study) for step in steps),
    ]


def sources_of(study):
    """Return the files that say what a study's results were made from."""
    files = []
    if study in job_settings.swept:
        files = [rules.check_blocks.output.blocks, rules.summarise.output.fits]
    if study in job_settings.trained:
        files = [rules.check.output.sources, rules.collect_predictions.output.predictions]
    return expand(files, study=study)


rule provenance:
    input:
        each_house(rules.blocks.output.folder),
        lambda w: sources_of(w.study),
        times=lambda w: times_of(w.study),
    output:
        provenance="results/{study}/provenance.json",
        timings="results/{study}/timings.csv",
    log:
        "results/_logs/provenance/{study}.log",
    localrule: True
    params:
        settings=job_settings.provenance,
    message:
        "Recording how {wildcards.study} was made"
    shell:
        "{STAGE} provenance <<< {params.settings:q} --log {log}"
        " --times {input.times} --provenance {output.provenance} --timings {output.timings}"


rule report:
    input:
        expand(
            [*rules.regress.input, *rules.select.output, *rules.regress.output],
            study=job_settings.regressed,
        ),
        expand(
            [rules.score.input.predictions, rules.score.output.left_out],
            study=job_settings.trained,
        ),
        expand(rules.explain_errors.output.errors, study=job_settings.households),
        expand([SCORES, *rules.contrast.output], study=job_settings.experiments),
        expand([*rules.check_blocks.output, *rules.summarise.output], study=job_settings.swept),
        expand(rules.provenance.output.provenance, study=job_settings.studies),
        [
            path
            for study in job_settings.studies
            for path in job_settings.of_dataset(INSPECTION, study)
        ],
        [
            path
            for study in job_settings.swept
            for path in job_settings.of_houses(rules.blocks.output.folder, study)
        ],
    output:
        [directory(f"results/{study}/report_files") for study in job_settings.studies],
        page=str(REPORT),
        answers=str(ANSWERS),
    log:
        "results/_logs/report.log",
    resources:
        **job_resources.of(job_resources.summary),
    params:
        settings=job_settings.report,
    message:
        "Writing the report"
    shell:
        "{STAGE} report <<< {params.settings:q} --log {log}"
        " --page {output.page} --answers {output.answers}"
