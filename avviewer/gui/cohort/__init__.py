"""The list of a study's photos, and their histogram."""
