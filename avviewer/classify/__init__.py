"""Artery or vein: segment features, the ensemble, and one label for each tree."""
