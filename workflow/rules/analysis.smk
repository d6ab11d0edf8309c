SCORES = "results/{study}/scores.csv"  # from `score` or from `published`


rule load_characteristics:
    input:
        scores=SCORES,
    output:
        houses="results/{study}/houses.csv",
        homes="results/{study}/jobs/homes.parquet",
        timing="results/{study}/jobs/load_characteristics.json",
    log:
        "results/_logs/load_characteristics/{study}.log",
    localrule: True
    params:
        settings=job_settings.load_characteristics,
    message:
        "Describing the houses of {wildcards.study}"
    shell:
        "{STAGE} load_characteristics <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --scores {input.scores} --houses {output.houses} --homes {output.homes}"


rule explain_errors:
    input:
        predictions=rules.collect_predictions.output.predictions,
        series=lambda w: job_settings.scored_series(w.study),
    output:
        errors="results/{study}/errors.csv",
        timing="results/{study}/jobs/explain_errors.json",
    log:
        "results/_logs/explain_errors/{study}.log",
    resources:
        **job_resources.of(job_resources.summary),
    params:
        settings=job_settings.explain_errors,
    message:
        "Finding the sources of error in {wildcards.study}"
    shell:
        "{STAGE} explain_errors <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --predictions {input.predictions} --series {input.series} --errors {output.errors}"


rule select:
    input:
        scores=SCORES,
    output:
        tables("comparisons", "periods", "skill", "models", "ranking"),
        selection="results/{study}/selection.csv",
        timing="results/{study}/jobs/select.json",
    log:
        "results/_logs/select/{study}.log",
    localrule: True
    params:
        settings=job_settings.select,
    message:
        "Selecting models for {wildcards.study}"
    shell:
        "{STAGE} select <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --scores {input.scores} --selection {output.selection}"


rule regress:
    input:
        scores=SCORES,
        homes=rules.load_characteristics.output.homes,
        selection=rules.select.output.selection,
    output:
        tables("overall", "findings", "planning"),
        tables("effects", "steps", "diagnostics", "summary", "fragility", "stability"),
        predictor="results/{study}/predictor.json",
        timing="results/{study}/jobs/regress.json",
    log:
        "results/_logs/regress/{study}.log",
    resources:
        **job_resources.of(job_resources.summary),
    params:
        settings=job_settings.regress,
    message:
        "Regressing {wildcards.study}"
    shell:
        "{STAGE} regress <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --scores {input.scores} --homes {input.homes} --selection {input.selection}"
