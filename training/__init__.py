"""Training of the shipped models, from the public data: `python -m training --help`."""
