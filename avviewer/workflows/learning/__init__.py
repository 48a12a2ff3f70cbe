"""Train models from readings."""
