rule blocks:
    input:
        readings=lambda w: job_settings.of_house(rules.load.output.readings, w.study, w.house),
    output:
        folder=directory("results/{study}/jobs/{house}/blocks"),
        timing="results/{study}/jobs/{house}/blocks.json",
    log:
        "results/_logs/blocks/{study}/{house}.log",
    priority: 1
    resources:
        **job_resources.of(job_resources.reading),
    params:
        settings=job_settings.blocks,
    message:
        "Cutting house {wildcards.house} of {wildcards.study} into blocks"
    shell:
        "{STAGE} blocks <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --readings {input.readings} --folder {output.folder}"


rule check_blocks:
    input:
        folders=each_house(rules.blocks.output.folder),
    output:
        blocks="results/{study}/blocks.csv",
        timing="results/{study}/jobs/check_blocks.json",
    log:
        "results/_logs/check_blocks/{study}.log",
    priority: 1
    localrule: True
    params:
        settings=job_settings.check_blocks,
    message:
        "Checking the blocks of {wildcards.study}"
    shell:
        "{STAGE} check_blocks <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --folders {input.folders} --blocks {output.blocks}"


rule sweep:
    input:
        rules.check_blocks.output.blocks,
        folders=each_house(rules.blocks.output.folder),
    output:
        scores="results/{study}/sweeps/{appliance}/{model}/{part}/scores.json",
        timing="results/{study}/sweeps/{appliance}/{model}/{part}/sweep.json",
    log:
        "results/_logs/sweep/{study}/{appliance}/{model}/{part}.log",
    threads: 1
    resources:
        **job_resources.of(job_resources.sweep),
    params:
        settings=job_settings.sweep,
    message:
        "Sweeping {wildcards.study}: {wildcards.appliance}, {wildcards.model}, part {wildcards.part}"
    shell:
        "{STAGE} sweep <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --threads {threads} --store results/_cache/fits"
        " --folders {input.folders} --scores {output.scores}"


rule summarise:
    input:
        sweeps=each_sweep(rules.sweep.output.scores),
        blocks=rules.check_blocks.output.blocks,
    output:
        tables("scores", "curves", "requirements"),
        fits="results/{study}/jobs/fits.json",
        timing="results/{study}/jobs/summarise.json",
    log:
        "results/_logs/summarise/{study}.log",
    wildcard_constraints:
        study=one_of(job_settings.swept),
    localrule: True
    params:
        settings=job_settings.summarise,
    message:
        "Drawing the curves of {wildcards.study}"
    shell:
        "{STAGE} summarise <<< {params.settings:q} --log {log} --timing {output.timing}"
        " --sweeps {input.sweeps} --blocks {input.blocks} --fits {output.fits}"
