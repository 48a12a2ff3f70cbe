"""Lay two photos of one eye on each other, by their vessels."""
