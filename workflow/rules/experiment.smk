rule score_levels:
    input:
        predictions=rules.collect_predictions.output.predictions,
        series=lambda w: job_settings.scored_series(w.study),
    output:
        scores="results/{study}/scores.csv",
        left_out="results/{study}/left_out.csv",
        timing="results/{study}/jobs/score.json",
    log:
        "results/_logs/score_levels/{study}.log",
    wildcard_constraints:
        study=one_of(job_settings.experiments),
    resources:
        **job_resources.of(job_resources.summary),
    params:
        settings=job_settings.score_levels,
    message:
        "Scoring the levels of {wildcards.study}"
    shell:
        "{STAGE} score_levels <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --predictions {input.predictions} --series {input.series}"
        " --scores {output.scores} --left_out {output.left_out}"


rule contrast:
    input:
        predictions=rules.collect_predictions.output.predictions,
        scores=SCORES,
    output:
        tables("contrasts", "house_contrasts", "sufficiency", "swaps"),
        timing="results/{study}/jobs/contrast.json",
    log:
        "results/_logs/contrast/{study}.log",
    resources:
        **job_resources.of(job_resources.summary),
    params:
        settings=job_settings.contrast,
    message:
        "Comparing the levels of {wildcards.study}"
    shell:
        "{STAGE} contrast <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --predictions {input.predictions} --scores {input.scores}"
