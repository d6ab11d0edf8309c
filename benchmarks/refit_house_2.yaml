# The `refit` study on one house, from a copy in the `table` format at data/refit_30s/2/.
#   make ARGS="--configfile benchmarks/refit_house_2.yaml"
#   .venv/bin/python benchmarks/accuracy_table.py results/refit
run: [refit]
datasets:
  refit:
    format: table
    path: data/refit_30s
    characteristics: data/published/houses.csv
studies:
  refit:
    houses: [2]
