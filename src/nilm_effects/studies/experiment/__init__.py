"""An experiment: it changes one thing about each house, and scores the same house again."""
