"""An experiment's part of the report."""
