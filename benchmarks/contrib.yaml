# nilmtk-contrib's sequence-to-point beside ours, for as many windows. Make its environment as
# docs/models.md says, and read each fit's seconds in results/contrib/timings.csv.
run: [contrib]
datasets:
  refit: {format: table, path: data/refit_30s}
models:
  contrib_s2p:
    nilmtk: nilmtk_contrib.torch.Seq2PointTorch
    python: nilmtk-env/bin/python
    params: {n_epochs: 3, batch_size: 512, sequence_length: 99}
studies:
  contrib:
    kind: households
    dataset: refit
    start: 2014-06-01
    end: 2015-06-01
    cases: [{appliance: dishwasher, periods: [300]}]
    models: [s2p, contrib_s2p]
    training: {epochs: 3}
