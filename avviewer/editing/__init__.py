"""Edits of a map's geometry, and the differences between two maps."""
