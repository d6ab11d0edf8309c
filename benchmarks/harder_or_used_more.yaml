# Two sets of simulated homes. In one, occupants only run the dishwasher more often. In the other,
# they also add load that no plug meters. Read the occupants' row in each study's findings.csv.
#   make ARGS="--configfile benchmarks/harder_or_used_more.yaml"
run: [used_more, harder]
datasets:
  used_more:
    format: simulated
    simulation: &homes
      houses: 32
      days: 60
      period_s: 30
      seed: 1
      use_pct: {occupants: 40}
      use_of: dishwasher # the others' uses would be load for the dishwasher to hide in
      use_spread: 0.4 # use can be told from occupants only where it also varies without them
  harder:
    format: simulated
    simulation: {<<: *homes, background_pct: {occupants: 100}}
studies:
  used_more: &study
    kind: households
    dataset: used_more
    terms: [occupants, bedrooms, appliances_owned]
    cases:
      - {appliance: dishwasher, periods: [120]}
    models: [s2p]
    training: {epochs: 8}
  harder: {<<: *study, dataset: harder}
