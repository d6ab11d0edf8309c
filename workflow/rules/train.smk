# `ancient` holds training back until the study's data has passed, without rerunning it whenever
# the check reruns. But Snakemake then overlooks every change to this job and those after it, except
# a missing file. So the outputs are named by a key of all that decides them, and `collect` depends
# on the check itself.
rule train:
    input:
        series=lambda w: wiring.training(w).series,
        check=ancient(str(rules.check.output.timing)),  # a copy, as `ancient` marks its argument
    output:
        folder=directory("results/{study}/jobs/{house}/{what}/{period}/{key}"),
        timing="results/{study}/jobs/{house}/{what}/{period}/{key}.json",
    log:
        "results/_logs/train/{study}/{house}/{what}/{period}/{key}.log",
    threads: 1  # two such jobs get more out of two cores than one job with two threads
    resources:
        **needs.of(needs.train),
    params:
        settings=wiring.train,
    message:
        "Training {wildcards.study}: house {wildcards.house}, {wildcards.what} at {wildcards.period} s"
    shell:
        "{STAGE} train <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --threads {threads} --store results/_cache/fits --folder {output.folder}"


rule collect:
    input:
        folders=each_job(rules.train.output.folder),
        check=rules.check.output.timing,
    output:
        predictions=directory("results/{study}/predictions"),
        models=directory("results/{study}/models"),
        timing="results/{study}/jobs/collect.json",
    log:
        "results/_logs/collect/{study}.log",
    resources:
        **needs.of(needs.summary),
    params:
        settings=wiring.collect,
    message:
        "Collecting the predictions and models of {wildcards.study}"
    shell:
        "{STAGE} collect <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --folders {input.folders} --predictions {output.predictions} --models {output.models}"


rule score:
    input:
        predictions=rules.collect.output.predictions,
    output:
        scores="results/{study}/scores.csv",
        left_out="results/{study}/left_out.csv",
        timing="results/{study}/jobs/score.json",
    log:
        "results/_logs/score/{study}.log",
    wildcard_constraints:
        study=one_of(wiring.trained),
    resources:
        **needs.of(needs.summary),
    params:
        settings=wiring.score,
    message:
        "Scoring {wildcards.study}"
    shell:
        "{STAGE} score <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --predictions {input.predictions} --scores {output.scores} --left_out {output.left_out}"


rule published:
    output:
        scores="results/{study}/scores.csv",
        timing="results/{study}/jobs/score.json",
    log:
        "results/_logs/published/{study}.log",
    wildcard_constraints:
        study=one_of(study for study in wiring.regressed if study not in wiring.trained),
    localrule: True
    params:
        settings=wiring.published,
    message:
        "Reading the paper's scores"
    shell:
        "{STAGE} published <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --scores {output.scores}"
