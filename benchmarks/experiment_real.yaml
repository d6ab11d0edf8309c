# The worked example of docs/experiments.md. Both data sets are copies in the `table` format.
#   make ARGS="--configfile benchmarks/experiment_real.yaml"
run: [pecan, solar_retrained, solar_deployed]
datasets:
  pecan: {format: table, path: data/pecan, location: {latitude: 30.27, longitude: -97.74}}
  refit_2: {format: table, path: data/refit_30s, location: {latitude: 52.77, longitude: -1.21}}
studies:
  pecan:
    kind: experiment
    dataset: pecan
    cases: [{appliance: fridge, periods: [60]}]
    training: {steps_pct: 3}
    vary:
      training_days: [2, 7]
      resolution_wh: [10]
      background_pct: [0]
      solar_kwp: [4]
  solar_retrained: &solar
    kind: experiment
    dataset: refit_2
    start: 2014-06-01
    end: 2015-06-01
    cases:
      - {appliance: washing_machine, periods: [60]}
      - {appliance: dishwasher, periods: [60]}
    training: {steps_pct: 40}
    vary: {solar_kwp: [4]}
  solar_deployed:
    <<: *solar
    retrain: false
