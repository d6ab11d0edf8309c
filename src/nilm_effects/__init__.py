"""What decides how well load disaggregation works."""
