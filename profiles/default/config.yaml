cores: all
rerun-incomplete: true
scheduler: greedy
show-failed-logs: true
