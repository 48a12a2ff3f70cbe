"""Analyze many photos into a results folder."""
