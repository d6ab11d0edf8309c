# yaml-language-server: $schema=schema.json
# config/README.md explains every key. A file given with --configfile is merged over this one.

# The studies to build. `refit` and `enertalk` wait until their data is there.
run: [published, demo_households, demo_experiment, demo_requirements, refit, enertalk]

datasets:
  demo:
    format: simulated
    simulation:
      houses: 8
      days: 42
      period_s: 30
      use_pct: {occupants: 60} # the planted effect: each occupant adds 60% more uses
  demo_fast:
    format: simulated
    simulation: {houses: 12, days: 2, rate_hz: 10, makes: 3}
  refit:
    format: refit
    path: data/refit
  refit_split: # REFIT's readmes disagree on house 12, so it is labelled as in the study's source
    format: refit
    path: data/refit
    channels: {12: {Appliance3: microwave, Appliance6: kettle}}
  ukdale_split: # house 1's appliances take the names that they have in house 2
    format: ukdale
    path: data/ukdale
    channels: {1: {washer_dryer: washing_machine, fridge_freezer: fridge}}
  enertalk:
    format: enertalk
    path: data/enertalk

studies:
  # The household paper's analysis, from its own score tables.
  published:
    kind: published

  # The whole pipeline in a few minutes, on simulated homes.
  demo_households:
    kind: households
    dataset: demo
    terms: [occupants, bedrooms, appliances_owned]
    cases: &demo_cases
      - {appliance: dishwasher, periods: [120]}
    training: &demo_training {epochs: 4, fcn_epochs: 30}

  # What if these homes had solar panels, or a coarser meter? It reuses the fits of the study above.
  demo_experiment:
    kind: experiment
    dataset: demo
    cases: *demo_cases
    models: [fcn]
    training: *demo_training
    retrain: false
    vary:
      resolution_wh: [1, 100]
      lost_pct: [20]
      solar_kwp: [1, 4]

  # The requirements study in a minute or two, on simulated homes.
  demo_requirements:
    kind: requirements
    dataset: demo_fast
    appliances: [television, washing_machine, rice_cooker]
    samples_per_block: [3, 9, 90, 900]
    house_counts: [1, 2, 4, 6]
    folds: 4
    repeats: 2
    models: [random_forest]
    training: {blocks_per_state: 150}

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
    models: [dae, s2p, s2s, fcn] # the paper selects among its three, and fcn stands beside that
    compare_with_paper: true

  # The same with every house that meters the appliance: 19 for the washing machine. Add it to `run`.
  refit_all:
    <<: *refit
    houses: all

  # The paper's houses with its own 200 epochs: weeks of work on 2 cores. Add it to `run`.
  refit_paper:
    <<: *refit
    training: {recipe: paper}

  # One change at a time to the paper's houses. It shares the fits of `refit`. Add it to `run`.
  refit_experiment:
    kind: experiment
    dataset: refit
    houses: [2, 3, 5, 6, 9, 10, 11, 13, 15, 18, 20]
    start: 2014-06-01
    end: 2015-06-01
    cases:
      - {appliance: washing_machine, periods: [60]}
      - {appliance: dishwasher, periods: [60]}
    models: [fcn]
    vary:
      training_days: [7, 30, 90]
      period_s: [300, 900, 1800]
      resolution_wh: [1, 10]
      lost_pct: [5, 20]
      background_pct: [0, 50, 200]
      solar_kwp: [4]
      ev_kw: [7]
      swap_background: 2

  # The unseen houses of many papers, as in github.com/MingjunZhong/transferNILM. Add them to `run`.
  refit_split: &split
    kind: households
    dataset: refit_split
    split: unseen_house
    terms: [occupants]
    cases:
      - {appliance: kettle, periods: [8], houses: [3, 4, 5, 6, 7, 8, 9, 12, 13, 19, 20], test_houses: [2]}
      - {appliance: microwave, periods: [8], houses: [10, 12, 17, 19], test_houses: [4]}
      - {appliance: fridge_freezer, periods: [8], houses: [2, 5, 9, 12], test_houses: [15]}
      - {appliance: dishwasher, periods: [8], houses: [5, 7, 9, 13, 16, 18], test_houses: [20]}
      - {appliance: washing_machine, periods: [8], houses: [2, 5, 7, 9, 15, 16, 17, 18], test_houses: [8]}
    models: [s2p, fcn]
    training: {window: 599}
    train_on_all: false

  ukdale_split:
    <<: *split
    dataset: ukdale_split
    terms: all
    houses: [1]
    test_houses: [2]
    cases:
      - {appliance: kettle, periods: [8]}
      - {appliance: microwave, periods: [8]}
      - {appliance: fridge, periods: [8]}
      - {appliance: dishwasher, periods: [8]}
      - {appliance: washing_machine, periods: [8]}

  # The requirements paper, on the public data set that its authors released later.
  enertalk: &enertalk
    kind: requirements
    dataset: enertalk
    appliances: [television, washing_machine, rice_cooker]
    thresholds_w: {television: 15, washing_machine: 15, rice_cooker: 15} # ENERTALK's own
    samples_per_block: [3, 9, 15, 30, 45, 90, 300, 450, 900]
    periods: [60, 300, 900]
    house_counts: [1, 2, 4, 8, 16]
    models: [lenet, lstm, logistic, random_forest, cnn1, cnn2, cnn3, sgn]
    sweep_models: [random_forest, cnn1, sgn]

  # The same with the paper's own settings: two weeks on 2 cores. Add it to `run`.
  enertalk_paper:
    <<: *enertalk
    periods: []
    context_samples: 0
    test_blocks: all
    training: {recipe: paper, tuning: search}
