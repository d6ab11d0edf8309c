# These rules have priority, so that one study's bad data is found before another study trains.
# On a cluster, the jobs of one house are submitted together, as the group "house".
#
# A house's own files are not inputs of `load`. Their sizes and times are in its settings instead,
# because Snakemake misses a file that is replaced by an older one, and refuses one from the future.
rule load:
    output:
        readings="results/_cache/data/{dataset}/{house}/readings.arrow",
        timing="results/_cache/data/{dataset}/{house}/load.json",
    log:
        "results/_logs/load/{dataset}/{house}.log",
    priority: 1
    group:
        "house"
    resources:
        **job_resources.of(job_resources.reading),
    params:
        settings=job_settings.load,
    message:
        "Reading house {wildcards.house} of {wildcards.dataset}"
    shell:
        "{STAGE} load <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --readings {output.readings}"


rule resample:
    input:
        readings=rules.load.output.readings,
    output:
        series=SERIES,
        timing="results/_cache/data/{dataset}/{house}/{period}/resample.json",
    log:
        "results/_logs/resample/{dataset}/{house}/{period}.log",
    priority: 1
    group:
        "house"
    resources:
        **job_resources.of(job_resources.reading),
    params:
        settings=job_settings.resample,
    message:
        "Resampling house {wildcards.house} of {wildcards.dataset} to {wildcards.period} s"
    shell:
        "{STAGE} resample <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --readings {input.readings} --series {output.series}"


rule inspect:
    input:
        readings=rules.load.output.readings,
    output:
        inspection=INSPECTION,
        timing="results/_cache/data/{dataset}/{house}/inspect.json",
    log:
        "results/_logs/inspect/{dataset}/{house}.log",
    group:
        "house"
    resources:
        **job_resources.of(job_resources.reading),
    params:
        settings=job_settings.inspect,
    message:
        "Inspecting house {wildcards.house} of {wildcards.dataset}"
    shell:
        "{STAGE} inspect <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --readings {input.readings} --inspection {output.inspection}"


rule check:
    input:
        lambda w: job_settings.of_series(rules.resample.output.series, w.study),
    output:
        sources="results/{study}/jobs/sources.json",
        timing="results/{study}/jobs/check.json",
    log:
        "results/_logs/check/{study}.log",
    priority: 1
    resources:
        **job_resources.of(job_resources.summary),
    params:
        settings=job_settings.check,
    message:
        "Checking the data of {wildcards.study}"
    shell:
        "{STAGE} check <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --sources {output.sources}"
