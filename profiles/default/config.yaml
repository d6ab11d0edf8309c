cores: all
keep-going: true # a house that fails does not stop the others
nolock: true # the Snakefile takes a lock that a killed run cannot leave behind
quiet: [host, reason]
rerun-incomplete: true
scheduler: greedy
show-failed-logs: true
