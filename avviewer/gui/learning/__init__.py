"""The study's models and their verdicts."""
