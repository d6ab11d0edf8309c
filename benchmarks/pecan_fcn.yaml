# A requirements study with `fcn`: the fridge in 20 Pecan Street homes, which are in the
# `table` format at data/pecan/.
#   make ARGS="--configfile benchmarks/pecan_fcn.yaml"
run: [fridge]
datasets:
  pecan: {format: table, path: data/pecan}
studies:
  fridge:
    kind: requirements
    dataset: pecan
    appliances: [fridge]
    periods: [60, 300]
    house_counts: [4, 16]
    repeats: 1
    models: [random_forest, cnn1, fcn]
    training: {steps_pct: 15}
