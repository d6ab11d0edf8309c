rule provenance:
    input:
        predictions=each_job(rules.train.output.predictions),
        jobs=each_job(
            rules.load.output.timing, rules.resample.output.timing, rules.train.output.timing
        ),
        check=lambda w: [rules.check.output.timing] if w.study in wiring.trained else [],
        analysis=[
            step.output.timing
            for step in (rules.score, rules.describe, rules.select, rules.regress)
        ],
    output:
        provenance="results/{study}/provenance.json",
        timings="results/{study}/timings.csv",
    log:
        "results/_logs/provenance/{study}.log",
    params:
        settings=wiring.provenance,
    message:
        "Recording how {wildcards.study} was made"
    shell:
        "{STAGE} provenance {params.settings:q} --log {log} --predictions {input.predictions}"
        " --times {input.jobs} {input.check} {input.analysis}"
        " --provenance {output.provenance} --timings {output.timings}"


rule report:
    input:
        expand(
            [*rules.regress.input, *rules.select.output, *rules.regress.output],
            study=wiring.studies,
        ),
        expand(rules.score.output.left_out, study=wiring.trained),
        predictions=[
            path
            for study in wiring.trained
            for path in wiring.paths(rules.train.output.predictions, study)
        ],
    output:
        page="results/report.html",
    log:
        "results/_logs/report.log",
    params:
        settings=wiring.report,
    message:
        "Writing the report"
    shell:
        "{STAGE} report {params.settings:q} --log {log}"
        " --predictions {input.predictions} --page {output.page}"
