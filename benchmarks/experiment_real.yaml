# The worked example of docs/experiments.md. Both data sets are copies in the `table` format.
#   make ARGS="--configfile benchmarks/experiment_real.yaml"
run: [pecan, pecan_deployed, solar_retrained, solar_deployed]
datasets:
  pecan: {format: table, path: data/pecan, location: {latitude: 30.27, longitude: -97.74}}
  refit_2: {format: table, path: data/refit_30s, location: {latitude: 52.77, longitude: -1.21}}
studies:
  pecan: &pecan
    kind: experiment
    dataset: pecan
    cases: [{appliance: fridge, periods: [60]}]
    training: {steps_pct: 3}
    vary: {training_days: [7], background_pct: [0]}
  pecan_deployed:
    <<: *pecan
    retrain: false
    vary: {resolution_wh: [1, 10], solar_kwp: [4]}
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
