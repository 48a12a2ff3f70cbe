"""The two papers' experiments, on any data set."""
