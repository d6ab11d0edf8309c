# files -> readings -> regular series -> predictions -> scores -> effects -> report


configfile: os.path.join(workflow.basedir, "config", "config.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/analysis.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.output.page,
        expand(
            [*rules.describe.output, *rules.regress.input, *rules.regress.output],
            study=wiring.studies,
        ),
        expand(rules.provenance.output, study=wiring.studies),
    message:
        "The report is in {input[0]}"
