# `ancient` holds training back until the study's data has passed, without rerunning it whenever
# the check reruns. But Snakemake then overlooks every change to this job and those after it, except
# a missing file. So the outputs are named by a key of all that decides them, and `score` depends on
# the check itself.
rule train:
    input:
        series=lambda w: wiring.path(rules.resample.output.series, w.study, wiring.job(w)),
        check=ancient(str(rules.check.output.timing)),  # a copy, as `ancient` marks its argument
    output:
        predictions="results/{study}/jobs/{house}/{appliance}/{period}/{key}.parquet",
        timing="results/{study}/jobs/{house}/{appliance}/{period}/{key}.json",
    log:
        "results/_logs/train/{study}/{house}/{appliance}/{period}/{key}.log",
    threads: 4  # or every core, where there are fewer
    params:
        settings=wiring.train,
    message:
        "Training {wildcards.study}: house {wildcards.house}, {wildcards.appliance} at {wildcards.period} s"
    shell:
        "{STAGE} train {params.settings:q} --log {log} --timing {output.timing}"
        " --threads {threads} --store results/_cache/fits"
        " --series {input.series} --predictions {output.predictions}"


rule score:
    input:
        predictions=each_job(rules.train.output.predictions),
        check=rules.check.output.timing,
    output:
        scores="results/{study}/scores.csv",
        left_out="results/{study}/left_out.csv",
        timing="results/{study}/jobs/score.json",
    log:
        "results/_logs/score/{study}.log",
    wildcard_constraints:
        study=one_of(wiring.trained),
    params:
        settings=wiring.score,
    message:
        "Scoring {wildcards.study}"
    shell:
        "{STAGE} score {params.settings:q} --log {log} --timing {output.timing}"
        " --predictions {input.predictions} --scores {output.scores} --left_out {output.left_out}"


rule published:
    output:
        scores="results/{study}/scores.csv",
        timing="results/{study}/jobs/score.json",
    log:
        "results/_logs/published/{study}.log",
    wildcard_constraints:
        study=one_of(study for study in wiring.regressed if study not in wiring.trained),
    params:
        settings=wiring.published,
    message:
        "Reading the paper's scores"
    shell:
        "{STAGE} published {params.settings:q} --log {log} --timing {output.timing}"
        " --scores {output.scores}"
