"""Retraining, and the study's models."""
