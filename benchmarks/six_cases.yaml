# The household paper's six cases and the four default models, on a copy of REFIT house 2.
#   .venv/bin/python benchmarks/against_release.py benchmarks/six_cases.yaml
run: [refit]
datasets:
  refit: {format: table, path: data/refit_30s, characteristics: data/published/houses.csv}
studies:
  refit:
    houses: [2]
