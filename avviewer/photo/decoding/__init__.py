"""From a file's bytes to upright pixels."""
