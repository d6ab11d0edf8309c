cores: all
quiet: [host, reason]
rerun-incomplete: true
scheduler: greedy
show-failed-logs: true
