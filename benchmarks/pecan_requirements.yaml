# A small requirements study of the fridge in 20 Pecan Street homes, which are in the `table` format
# at data/pecan/. It has the models that commit bb3e9ad has by default.
#   .venv/bin/python benchmarks/against_release.py benchmarks/pecan_requirements.yaml
run: [pecan_requirements]
datasets:
  pecan: {format: table, path: data/pecan}
studies:
  pecan_requirements:
    kind: requirements
    dataset: pecan
    appliances: [fridge]
    periods: [60, 300]
    house_counts: [1, 4]
    folds: 3
    repeats: 1
    models: [random_forest, cnn1, sgn]
    training: {blocks_per_state: 500}
