# A rate sweep on two real houses: 30 s copies of REFIT's house 2 and UK-DALE's house 2, in the
# `table` format at data/two_houses/refit/ and data/two_houses/ukdale/.
#   make ARGS="--configfile benchmarks/real_rates.yaml"
run: [real_rates]
datasets:
  two_houses: {format: table, path: data/two_houses}
studies:
  real_rates:
    kind: requirements
    dataset: two_houses
    appliances: [washing_machine, dishwasher, kettle]
    periods: [30, 60, 300, 900]
    house_counts: []
    models: [random_forest, cnn1, sgn]
