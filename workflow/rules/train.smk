# `ancient` makes training wait until the study's data has been checked, without rerunning it whenever
# the check reruns. But Snakemake then notices no change to this job or to later ones, except a
# missing file. So the outputs are named by a hash of everything that decides them, and
# `collect_predictions` depends on the check itself.
rule train:
    input:
        series=lambda w: job_settings.training(w).series,
        check=ancient(str(rules.check.output.timing)),  # a copy, as `ancient` marks its argument
    output:
        folder=directory("results/{study}/jobs/train/{model}/{key}"),
        timing="results/{study}/jobs/train/{model}/{key}.json",
    log:
        "results/_logs/train/{study}/{model}/{key}.log",
    threads: 1  # two such jobs get more out of two cores than one job with two threads
    resources:
        **job_resources.of(job_resources.train),
    params:
        settings=job_settings.train,
    message:
        "Training {wildcards.study}: {wildcards.model}, job {wildcards.key}"
    shell:
        "{STAGE} train <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --threads {threads} --store results/_cache/fits --folder {output.folder}"


rule collect_predictions:
    input:
        folders=each_job(rules.train.output.folder),
        check=rules.check.output.timing,
    output:
        predictions=directory("results/{study}/predictions"),
        models=directory("results/{study}/models"),
        timing="results/{study}/jobs/collect_predictions.json",
    log:
        "results/_logs/collect_predictions/{study}.log",
    resources:
        **job_resources.of(job_resources.summary),
    params:
        settings=job_settings.collect_predictions,
    message:
        "Collecting the predictions and models of {wildcards.study}"
    shell:
        "{STAGE} collect_predictions <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --folders {input.folders} --predictions {output.predictions} --models {output.models}"


rule score:
    input:
        predictions=rules.collect_predictions.output.predictions,
        series=lambda w: job_settings.scored_series(w.study),
    output:
        scores="results/{study}/scores.csv",
        left_out="results/{study}/left_out.csv",
        timing="results/{study}/jobs/score.json",
    log:
        "results/_logs/score/{study}.log",
    wildcard_constraints:
        study=one_of(job_settings.households),
    resources:
        **job_resources.of(job_resources.summary),
    params:
        settings=job_settings.score,
    message:
        "Scoring {wildcards.study}"
    shell:
        "{STAGE} score <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --predictions {input.predictions} --series {input.series}"
        " --scores {output.scores} --left_out {output.left_out}"


rule published:
    output:
        scores="results/{study}/scores.csv",
        timing="results/{study}/jobs/score.json",
    log:
        "results/_logs/published/{study}.log",
    wildcard_constraints:
        study=one_of(study for study in job_settings.regressed if study not in job_settings.trained),
    localrule: True
    params:
        settings=job_settings.published,
    message:
        "Reading the paper's scores"
    shell:
        "{STAGE} published <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --scores {output.scores}"
