# `nilm-effects run --slurm`, which needs the `slurm` extra. docs/clusters.md says how to name an
# account or a partition. Each job's memory, time and GPU come from the rules.
executor: slurm
jobs: 200
local-cores: 2
retries: 2 # each with twice the memory
latency-wait: 60
# As in profiles/default, which this replaces.
keep-going: true
nolock: true
quiet: [host, reason]
rerun-incomplete: true
scheduler: greedy
show-failed-logs: true
