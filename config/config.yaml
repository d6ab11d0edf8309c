# config/README.md explains every key. A file given with --configfile is merged over this one.

# The studies to build. `refit` waits until its data is there.
run: [published, demo_households, refit]

datasets:
  demo:
    format: simulated
    simulation:
      houses: 8
      days: 42
      period_s: 30
      use_pct: {occupants: 60} # the planted effect: each occupant adds 60% more uses
  refit:
    format: refit
    path: data/refit

studies:
  # The household paper's analysis, from its own score tables.
  published:
    kind: published

  # The whole pipeline in a few minutes, on simulated homes.
  demo_households:
    kind: households
    dataset: demo
    terms: [occupants, bedrooms, appliances_owned]
    cases:
      - {appliance: dishwasher, periods: [120]}
    training: {epochs: 4}

  # The household paper, retrained from the readings.
  refit: &refit
    kind: households
    dataset: refit
    houses: [2, 3, 5, 6, 9, 10, 11, 13, 15, 18, 20]
    terms: [occupants, bedrooms, appliances_owned, dwelling_type]
    start: 2014-06-01
    end: 2015-06-01
    cases:
      # A period, in seconds, should be shorter than the appliance's shortest use.
      - {appliance: washing_machine, periods: [60, 300]}
      - {appliance: dishwasher, periods: [60, 300]}
      - {appliance: microwave, periods: [30, 60]}
    models: [dae, s2p, s2s]
    compare_with_paper: true

  # The same with every house that meters the appliance: 19 for the washing machine. Add it to `run`.
  refit_all:
    <<: *refit
    houses: all

  # The paper's houses with its own 200 epochs: weeks of work on 2 cores. Add it to `run`.
  refit_paper:
    <<: *refit
    training: {recipe: paper}
