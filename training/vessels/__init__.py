"""Training of the vessel network."""
