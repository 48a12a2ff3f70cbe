"""Training of the wall finder."""
