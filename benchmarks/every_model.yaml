# Every model of the requirements paper at 900 samples a block, on simulated homes, with a short
# search for the CNNs. Read results/every_model/curves.csv.
#   make ARGS="--configfile benchmarks/every_model.yaml"
run: [every_model]
datasets:
  homes:
    format: simulated
    simulation: {houses: 8, days: 4, rate_hz: 10, seed: 11}
studies:
  every_model:
    kind: requirements
    dataset: homes
    appliances: [washing_machine]
    samples_per_block: [900]
    house_counts: []
    folds: 2
    models: [lenet, lstm, logistic, random_forest, cnn1, cnn2, cnn3, sgn]
    training: {blocks_per_state: 400, tuning: search, search_steps: 6}
