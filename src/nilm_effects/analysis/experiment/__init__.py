"""The statistics of an experiment, in which each house is its own control."""
