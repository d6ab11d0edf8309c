def analysis_times(w):
    steps = [rules.score, rules.describe, rules.select, rules.regress]
    if w.study in wiring.swept:
        steps = [rules.gather, rules.answer]
    if w.study in wiring.trained:
        steps = [rules.check, rules.collect, *steps]
    return [step.output.timing for step in steps]


rule provenance:
    input:
        jobs=each_job(
            rules.load.output.timing, rules.resample.output.timing, rules.train.output.timing
        ),
        folders=each_house(rules.blocks.output.folder),
        houses=each_house(rules.load.output.timing, rules.blocks.output.timing),
        sweeps=each_sweep(rules.sweep.output.scores),
        parts=each_sweep(rules.sweep.output.timing),
        inspected=lambda w: wiring.of_dataset(rules.inspect.output.timing, w.study),
        analysis=analysis_times,
    output:
        provenance="results/{study}/provenance.json",
        timings="results/{study}/timings.csv",
    log:
        "results/_logs/provenance/{study}.log",
    localrule: True
    params:
        settings=wiring.provenance,
    message:
        "Recording how {wildcards.study} was made"
    shell:
        "{STAGE} provenance <<< {params.settings:q} --log {log}"
        " --folders {input.folders} --sweeps {input.sweeps}"
        " --times {input.jobs} {input.houses} {input.inspected} {input.parts} {input.analysis}"
        " --provenance {output.provenance} --timings {output.timings}"


rule report:
    input:
        expand(
            [*rules.regress.input, *rules.select.output, *rules.regress.output],
            study=wiring.regressed,
        ),
        expand([*rules.score.input, rules.score.output.left_out], study=wiring.trained),
        expand([*rules.gather.output, *rules.answer.output], study=wiring.swept),
        expand(rules.provenance.output.provenance, study=wiring.studies),
        [path for study in wiring.studies for path in wiring.of_dataset(INSPECTION, study)],
        folders=[
            path
            for study in wiring.swept
            for path in wiring.of_houses(rules.blocks.output.folder, study)
        ],
    output:
        [directory(f"results/{study}/report_files") for study in wiring.studies],
        page=str(REPORT),
    log:
        "results/_logs/report.log",
    resources:
        **needs.of(needs.summary),
    params:
        settings=wiring.report,
    message:
        "Writing the report"
    shell:
        "{STAGE} report <<< {params.settings:q} --log {log}"
        " --folders {input.folders} --page {output.page}"


for study, cost in plan.costs.items():
    fits = wiring.paths(rules.train.output.folder, study)
    fits += wiring.of_sweeps(rules.sweep.output.scores, study)
    if not all(map(os.path.exists, fits)):
        print(f"The study '{study}' has {cost}.", file=sys.stderr)
