# Every model on three real recordings, which are copies in the `table` format under data/.
#   make ARGS="--configfile benchmarks/real_houses.yaml"
#   .venv/bin/python benchmarks/accuracy_table.py results/refit results/more_seeds
run: [refit, more_seeds, refit_8s, ukdale, more_models]
datasets:
  refit: {format: table, path: data/refit_30s, characteristics: data/published/houses.csv}
  refit_8s: {format: table, path: data/refit_8s}
  ukdale: {format: table, path: data/ukdale_30s}
studies:
  refit:
    houses: [2]
  more_seeds:
    kind: households
    dataset: refit
    start: 2014-06-01
    end: 2015-06-01
    cases:
      - {appliance: washing_machine, periods: [60, 300]}
      - {appliance: dishwasher, periods: [60, 300]}
      - {appliance: microwave, periods: [30, 60]}
    models: [fcn]
    seeds: [1, 2]
  refit_8s:
    kind: households
    dataset: refit_8s
    cases:
      - {appliance: washing_machine, periods: [8]}
      - {appliance: dishwasher, periods: [8]}
      - {appliance: microwave, periods: [8]}
  ukdale:
    kind: households
    dataset: ukdale
    cases:
      - {appliance: washing_machine, periods: [60]}
      - {appliance: dishwasher, periods: [60]}
      - {appliance: microwave, periods: [60]}
  more_models:
    kind: households
    dataset: ukdale
    cases: [{appliance: washing_machine, periods: [60]}]
    models: [sgn, window_gru]
